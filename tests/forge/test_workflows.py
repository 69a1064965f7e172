import subprocess

from tests.forge.conftest import program


def test_actionlint_passes_the_installed_workflows(repo):
    repo.run("review", "install", "github", "--from", "git+https://example.com/team/gitmem@v1")
    name = ".github/workflows/gitmem-review.yml"
    repo.write(name, repo.file(name))
    command = [program("actionlint"), "-verbose"]
    result = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Found 0 errors in 2 files" in result.stderr
