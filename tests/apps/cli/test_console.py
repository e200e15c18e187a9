from preshape.apps.cli import console


def test_piped_progress_gives_a_line_every_few_seconds(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(console, "monotonic", lambda: now)
    with console.progress_bar() as progress:
        for now in range(14):
            progress("Style", now / 20)
    assert capsys.readouterr().err.splitlines() == ["Style", "Style 30%", "Style 60%"]
