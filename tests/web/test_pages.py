"""What the pages say, without a browser."""


def test_search_takes_a_prefix_of_an_id(repo, site):
    task = repo.task("Ship")
    assert site.ask(f"/search?q={task[:6]}").headers["Location"] == f"/records/{task}"
    assert "Nothing fits" in site.read("/search?q=t-shirt")


def test_a_goal_and_its_task_are_each_created_once(repo, site):
    goal = repo.api.goals.create("Coupons", plan="- Add a table\n- Apply them\n")
    for name in (goal.id, goal.task):
        text = site.read(f"/records/{name}")
        assert text.count("created it") == 1
        assert "Add a table: added; Apply them: added" in text


def test_a_checkpoint_is_in_its_section(repo, site):
    text = site.read(f"/records/{repo.json('checkpoint', '-m', 'Here')['id']}")
    assert 'href="/checkpoints" data-key="c" aria-current="page"' in text
