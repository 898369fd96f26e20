#!/usr/bin/env python3
"""A throwaway Kubernetes API server on loopback. It has no nodes and no controllers, so nothing ever runs.

usage: apiserver.py ETCD KUBE_APISERVER

Prints the path of a kubeconfig once the server is ready, and stops it when standard input ends.
"""

import http.client
import json
import re
import secrets
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
# These want a controller, want objects that a dry run does not keep, or call out.
ADMISSION_OFF = "NamespaceLifecycle,ServiceAccount,Priority,ResourceQuota,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
START_SECONDS = 300


class Server(NamedTuple):
    folder: Path
    port: int
    token: str

    def get(self, path: str) -> tuple[int, bytes]:
        trust = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
        link = http.client.HTTPSConnection(HOST, self.port, context=trust, timeout=START_SECONDS)
        try:
            link.request("GET", path, headers={"Authorization": f"Bearer {self.token}"})
            reply = link.getresponse()
            return reply.status, reply.read()
        finally:
            link.close()

    def write_kubeconfig(self) -> Path:
        cluster = {"server": f"https://{HOST}:{self.port}", "certificate-authority": str(self.folder / "apiserver.crt")}
        file = self.folder / "kubeconfig"
        file.touch(0o600)
        file.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }))
        return file


def minor_version(apiserver: Path) -> int:
    said = subprocess.run([apiserver, "--version"], capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"v1\.(\d+)", said)[0])


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_until_ready(server: Server, children: list[subprocess.Popen], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline and all(child.poll() is None for child in children):
        with suppress(OSError):
            if server.get("/readyz")[0] == 200:
                return
        time.sleep(0.5)
    sys.exit(f"the API server did not get ready:\n{log.read_text()[-2000:]}")


@contextmanager
def running(etcd: Path, apiserver: Path, **extra_flags: object) -> Iterator[Server]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the servers are stopped then too
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        client_port, peer_port, port = free_ports(3)
        client, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
        server, key, log = Server(folder, port, secrets.token_hex()), folder / "apiserver.key", folder / "log"
        (folder / "tokens").write_text(f"{server.token},test,test,system:masters\n")

        def start(program: Path, **flags: object) -> subprocess.Popen:
            args = [str(program), *(f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items())]
            with log.open("a") as out:  # an empty environment has no proxy and no ETCD_*
                child = subprocess.Popen(args, env={}, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
            stack.callback(child.wait)
            stack.callback(child.kill)
            return child

        if minor_version(apiserver) < 20:  # these also open a port that asks for no token
            extra_flags["insecure_port"] = 0
        children = [
            start(etcd, data_dir=folder / "etcd", listen_client_urls=client, advertise_client_urls=client,
                  listen_peer_urls=peer, initial_advertise_peer_urls=peer, initial_cluster=f"default={peer}"),
            start(apiserver, etcd_servers=client, bind_address=HOST, advertise_address=HOST, secure_port=port,
                  endpoint_reconciler_type="none", cert_dir=folder, token_auth_file=folder / "tokens",
                  anonymous_auth="false", service_account_issuer="test", service_account_key_file=key,
                  service_account_signing_key_file=key, service_cluster_ip_range="10.96.0.0/12",
                  allow_privileged="true", disable_admission_plugins=ADMISSION_OFF, **extra_flags),
        ]
        wait_until_ready(server, children, log)
        yield server


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with running(Path(sys.argv[1]), Path(sys.argv[2])) as server:
        print(server.write_kubeconfig(), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
