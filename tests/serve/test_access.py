"""TLS, client certificates and bearer tokens, with keys that are made for the test."""

import contextlib
import http.client
import shutil
import ssl
import subprocess

import pytest

from tests.serve.prometheus import prometheus
from tests.support.exporter import serving
from tests.support.product import pmustat
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """NAME.crt and NAME.key. Each certificate signs itself."""
    folder = tmp_path_factory.mktemp("keys")
    for name in "server", "renewed", "client", "stranger":
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                        f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                        f"{name}.key", "-out", f"{name}.crt"], cwd=folder, check=True,
                       capture_output=True)
    (folder / "token").write_text("\ufeff s3cret\r\n")
    return folder


def tls(folder):
    return ["--tls-cert", folder / "server.crt", "--tls-key", folder / "server.key"]


def get(exporter, path="/metrics", trust=None, client=None, **headers):
    """The status, or None if the exchange fails."""
    if trust:
        context = ssl.create_default_context(cafile=trust)
        if client:
            context.load_cert_chain(f"{client}.crt", f"{client}.key")
        connection = http.client.HTTPSConnection("127.0.0.1", exporter.port, context=context)
    else:
        connection = http.client.HTTPConnection("127.0.0.1", exporter.port)
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        assert (b"pmustat_build_info" in response.read()) == (
            path == "/metrics" and response.status == 200)
        return response.status
    return None


def test_client_certificates(top, keys):
    trust = keys / "server.crt"
    with serving("-G", top, "-e", "cs", *tls(keys), "--tls-client-ca", keys / "client.crt") as it:
        assert get(it) is None
        assert get(it, trust=trust) == 403
        assert get(it, trust=trust, client=keys / "stranger") is None
        assert get(it, trust=trust, client=keys / "client") == 200
        assert get(it, "/healthz", trust=trust) == 200


def test_a_bearer_token_and_its_successor(top, keys, tmp_path):
    token = tmp_path / "token"
    shutil.copy(keys / "token", token)
    with serving("-G", top, "-e", "cs", "--bearer-token-file", token) as it:
        assert (get(it), get(it, "/healthz")) == (401, 200)
        for wrong in "Bearer", "Bearer s3cre", "Bearer s3crets", "Basic s3cret", "s3cret":
            assert get(it, Authorization=wrong) == 401
        assert get(it, Authorization="bearer s3cret") == 200
        token.write_text("")
        assert (get(it, Authorization="Bearer "), get(it, Authorization="Bearer s3cret")) == (
            401, 200)
        token.write_text("next\n")
        assert (get(it, Authorization="Bearer s3cret"), get(it, Authorization="Bearer next")) == (
            401, 200)
        assert it.log().count("--bearer-token-file") == 1 and "s3cret" not in it.log()


def test_a_renewed_certificate_is_used_once_its_key_is_there(top, keys, tmp_path):
    shutil.copytree(keys, tmp_path, dirs_exist_ok=True)
    with serving("-G", top, "-e", "cs", *tls(tmp_path)) as it:
        (tmp_path / "renewed.crt").replace(tmp_path / "server.crt")
        assert get(it, trust=keys / "server.crt") == 200
        (tmp_path / "renewed.key").replace(tmp_path / "server.key")
        assert get(it, trust=keys / "renewed.crt") == 200


def test_prometheus_scrapes_with_a_certificate_a_token_and_gzip(top, keys, tmp_path):
    for number in range(500):
        (top / f"{number:0200}").make()
    job = {"scheme": "https", "authorization": {"credentials": "s3cret"}, "tls_config": {
        "ca_file": str(keys / "server.crt"), "cert_file": str(keys / "client.crt"),
        "key_file": str(keys / "client.key")}}
    with serving("-G", top, "-e", "cs", *tls(keys), "--tls-client-ca", keys / "client.crt",
                 "--bearer-token-file", keys / "token") as it:
        job["static_configs"] = [{"targets": [f"127.0.0.1:{it.port}"]}]
        with prometheus(tmp_path, [{"job_name": "pmustat", **job}]) as query:
            eventually(lambda: query("pmustat_exporter_scrapes_total > 2"))
            assert eventually(lambda: query("count(pmustat_cgroup_context_switches_total)")) == [
                ({}, 501)]


@pytest.mark.parametrize("arguments, complaint", [
    ("--tls-cert server.crt", "both"), ("--tls-client-ca client.crt", "both"),
    ("--tls-cert none --tls-key server.key", "--tls-cert none: No such file"),
    ("--tls-cert server.crt --tls-key client.key", "--tls-key client.key"),
    ("--tls-cert server.crt --tls-key server.key --tls-client-ca token", "--tls-client-ca token"),
    ("--bearer-token-file /dev/null", "one word"), ("--bearer-token-file server.crt", "one word"),
    ("--bearer-token-file /dev/zero", "longer"),
])
def test_bad_files_stop_it_from_starting(keys, arguments, complaint):
    assert complaint in pmustat("serve", "--listen", 0, *arguments.split(), cwd=keys,
                                status=125).stderr
