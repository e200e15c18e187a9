"""Against a local stand-in for the hub."""

import pytest

from preshape.io.hub import downloaded


@pytest.fixture
def hub(stalling_hub, tmp_path, monkeypatch):
    template = stalling_hub.address + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {
        "ENDPOINT": stalling_hub.address,
        "HUGGINGFACE_CO_URL_TEMPLATE": template,
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_ETAG_TIMEOUT": 1_500_000_000,  # as people set it for a mirror
    }
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    return stalling_hub


def test_a_download_tells_how_far_it_is(hub):
    told = []

    def progress(stage, share):
        told.append((stage, share))
        if share == 0.5:
            hub.rest.set()

    assert downloaded("some/model", progress=progress).read_bytes() == hub.content
    assert ("Downloading some/model", 0.5) in told


def test_a_stalled_download_can_be_stopped_and_made_again(hub):
    def stop(_, share):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        downloaded("some/model", progress=stop)
    hub.rest.set()
    assert downloaded("some/model").read_bytes() == hub.content
