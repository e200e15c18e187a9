import socket

import httpx
import psutil
import pytest

from preshape import Picture
from preshape.apps.cli import run


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.address, trust_env=False, timeout=300) as client:
        yield client


def test_it_listens_on_the_loopback_address_alone(server):
    listening = [each.laddr for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
    assert [f"http://{ip}:{port}" for ip, port in listening] == [server.address]


@pytest.fixture
def api(client):
    """The address of a new workspace."""
    return f"/api/{client.post('/api').json()['token']}"


def test_it_serves_neither_uploads_nor_another_workspaces_files(client, api):
    key = client.put(f"{api}/files", params={"name": "../../mine.png"}, content=b"mine").json()["key"]
    assert client.get(f"{api}/files/{key}").status_code == 404
    client.post(f"{api}/pictures", json={"example": "coins"})
    preview = client.get(api).json()["pictures"][0]["preview"]
    assert client.get(f"{api}/files/{preview}").headers["cache-control"] == "no-store"
    assert client.get(f"/api/{client.post('/api').json()['token']}/files/{preview}").status_code == 400
    assert client.get(f"/api/unknown/files/{preview}").status_code == 410


def test_a_browser_cannot_name_a_file_on_the_disk(client, api, scene, tmp_path):
    Picture(scene).save(path := tmp_path / "private.png")
    assert "not here" in client.post(f"{api}/pictures", json={"files": [str(path)]}).json()["error"]
    client.post(f"{api}/pictures", json={"example": "coins"})
    for option, cause in {"like": "not here", "clip_weights": "has no option"}.items():
        asked = {"verb": "stylize", "options": {option: str(path)}}
        assert cause in client.post(f"{api}/pictures/0/tasks", json=asked).json()["error"]


def test_it_answers_only_its_own_page(server, client):
    assert client.get("/", headers={"Origin": server.address}).status_code == 200
    assert client.get("/", headers={"Host": "other.localhost"}).status_code == 403
    assert client.post("/api", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert run(["ui", "--port", str(port), "--no-browser"]) == 1
    assert f"port {port} cannot be used" in capsys.readouterr().err
