import json
import os
import socket
import ssl
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deeplab_egoarm import InputError, Segmenter
from deeplab_egoarm.media import images, masks, tables
from deeplab_egoarm.serving.client import Client
from deeplab_egoarm.synthesis import generated
from tests import helpers

FRAME = generated.example_frame(240, 320)
JPEG = images.encode(FRAME, ".jpg")


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "captures"


@pytest.fixture(scope="module")
def http(captures):
    with (
        helpers.serving(captures=captures) as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        yield client


def stream(http, **options):
    return connect(f"ws://{http.base_url.netloc.decode()}/v1/stream", proxy=None, **options)


@pytest.mark.parametrize("data", [JPEG, images.encode(FRAME)], ids=["jpeg", "png"])
def test_the_alpha_is_segmenters_and_nothing_is_stored(http, captures, data):
    before = helpers.contents(captures.parent)
    response = http.post("/v1/segment", content=data)
    assert np.array_equal(masks.read_values(response.content), Segmenter()(images.read_image(data)))
    assert helpers.contents(captures.parent) == before


def test_it_listens_on_loopback_and_describes_itself(http):
    assert http.base_url.host == "127.0.0.1"
    assert http.get("/healthz").json()["status"] == "ok"
    assert (
        "image/jpeg"
        in http.get("/openapi.json").json()["paths"]["/v1/segment"]["post"]["requestBody"][
            "content"
        ]
    )
    assert "default-src 'self'" in http.get("/").headers["content-security-policy"]


def test_bad_frames_and_limits_get_clear_refusals(http):
    for data, status, words in (
        (b"", 415, "not a JPEG or a PNG"),
        (JPEG[:900], 400, "damaged"),
        (images.encode(np.zeros((4100, 4100), np.uint8)), 413, "pixels"),
        (bytes(17 << 20), 413, "bytes"),
        (iter([bytes(1 << 20)] * 17), 413, "bytes"),
    ):
        response = http.post("/v1/segment", content=data)
        assert (response.status_code, words in response.json()["detail"]) == (status, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 400),
        ({"Host": "evil.example@localhost"}, 400),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_forged_hosts_and_other_sites_are_refused(http, headers, status):
    assert http.post("/v1/segment", content=JPEG, headers=headers).status_code == status


def test_a_cross_site_websocket_is_refused(http):
    with pytest.raises(InvalidStatus, match="403"), stream(http, origin="http://evil.example"):
        pass


def test_the_client_gets_a_stream_of_its_own(http):
    expected, frames = Segmenter().stream(), [FRAME, FRAME ^ 1, FRAME]
    with Client(str(http.base_url)) as client, Client(str(http.base_url)) as other:
        for frame in frames:
            other(255 - frame)
            assert np.array_equal(
                client(frame), expected(images.read_image(images.encode(frame, ".jpg", 85)))
            )
        with pytest.raises(InputError, match="over the limit"):
            client(np.zeros((4100, 4100, 3), np.uint8))


def test_the_newest_frame_wins(http):
    with stream(http) as link:
        for number in range(200):
            link.send(number.to_bytes(4) + JPEG)
        answered = [-1]
        while answered[-1] != 199:
            answered.append(int.from_bytes(link.recv(30)[:4]))
    assert answered == sorted(answered)
    assert len(answered) < 150


def test_corrupt_frames_and_vanishing_clients_harm_no_one(http):
    with stream(http) as link:
        for _ in range(20):
            with stream(http) as rude:
                rude.send(bytes(4) + JPEG)
                rude.socket.shutdown(socket.SHUT_RDWR)
        for message in (b"\0\0\0\7" + JPEG[:700], "text", b""):
            link.send(message)
            assert "error" in json.loads(link.recv(30))
        link.send(b"abcd" + JPEG)
        assert link.recv(30).startswith(b"abcd\x89PNG")


def test_a_take_is_saved_once_and_names_stay_text(http, captures, tmp_path):
    name = "=../../<b>x"
    assert http.post("/v1/takes", json={"person": " "}).status_code == 422
    take = http.post("/v1/takes", json={"person": name}).json()["id"]
    clip, other = (
        helpers.green_clip(tmp_path / f"{seed}.mp4", seed=seed).read_bytes() for seed in (0, 1)
    )

    def put(data, path=f"{take}/left_arm"):
        return http.put(
            f"/v1/takes/{path}", content=data, headers={"Content-Type": "video/mp4"}
        ).status_code

    assert [put(clip[:999]), put(clip), put(clip), put(other)] == [400, 200, 200, 409]
    assert [put(clip, f"{take}/other"), put(clip, "%2E%2E/left_arm")] == [422, 422]
    assert (captures / take / "left_arm.mp4").read_bytes() == clip
    assert {p.name for p in (captures / take).iterdir()} == {
        ".take.json",
        "attributes.csv",
        "left_arm.mp4",
    }
    assert tables.read_rows(captures / take / "attributes.csv", ["clip"])[0]["person"] == name
    assert f"'{name}" in (captures / take / "attributes.csv").read_text()


def test_opening_it_to_others_turns_on_https_and_a_token(tmp_path):
    env = os.environ | {"EGOARM_STATE": str(tmp_path)}
    with helpers.serving(env, hostname="localhost", max_connections=1) as address:
        parts, certificate = urlsplit(address), str(tmp_path / "tls/certificate.pem")
        trust, token = (
            ssl.create_default_context(cafile=certificate),
            parts.query.removeprefix("token="),
        )
        with httpx.Client(
            base_url=f"https://{parts.netloc}", verify=trust, trust_env=False
        ) as http:
            assert [http.get(path).status_code for path in ("/", "/healthz", "/?token=wrong")] == [
                401
            ] * 3
            assert (
                http.get("/healthz", headers={"Authorization": f"Bearer {token}"}).status_code
                == 200
            )
            assert http.get(address, follow_redirects=True).url.query == b""
            assert http.post("/v1/segment", content=JPEG).status_code == 200
        with pytest.raises(InvalidStatus, match="401"), Client(address.split("?")[0], certificate):
            pass
        with Client(address, certificate) as client:
            assert client(FRAME).shape == FRAME.shape[:2]
            with pytest.raises(InvalidStatus, match="503"), Client(address, certificate):
                pass
    assert (tmp_path / "tls/key.pem").stat().st_mode & 0o077 == 0


def test_a_taken_port_is_explained(http, refused):
    assert "Choose another --port" in refused("serve", port=http.base_url.port)
