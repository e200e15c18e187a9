import socket

import httpx
import psutil
import pytest

from preshape.apps.cli import run


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.address, trust_env=False, timeout=300) as client:
        yield client


def test_it_listens_on_the_loopback_address_alone(server):
    listening = [each.laddr for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
    assert [f"http://{ip}:{port}" for ip, port in listening] == [server.address]


def test_it_serves_neither_uploads_nor_other_files(server, client):
    (upload,) = client.post("/gradio_api/upload", files={"files": ("mine.png", b"mine")}).json()
    assert upload.startswith(str(server.temporary.resolve()))
    (server.private / "diary.txt").write_text("private")
    for path in (upload, server.private / "diary.txt"):
        assert client.get(f"/gradio_api/file={path}").status_code == 404
    assert client.get("/made/unknown/model.safetensors").status_code == 404


def test_it_answers_only_its_own_page(server, client):
    assert client.get("/config", headers={"Origin": server.address}).json()["analytics_enabled"] is False
    assert client.get("/config", headers={"Host": "other.localhost"}).status_code == 403
    assert client.post("/gradio_api/upload", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert run(["ui", "--port", str(port), "--no-browser"]) == 1
    assert f"port {port} cannot be used" in capsys.readouterr().err
