from gitmem import system


def test_a_private_file_is_private_while_it_is_written(tmp_path):
    folder, modes = tmp_path / "folder", []

    def content():
        modes.extend(file.stat().st_mode & 0o777 for file in folder.iterdir())
        yield b"a prompt"

    system.write_durably(folder / "file", content(), 0o600)
    assert modes == [0o600]
