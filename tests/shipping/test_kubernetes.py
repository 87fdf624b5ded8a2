"""The manifests, against a real API server on loopback. No node runs their pods."""

import json
import re
import socket
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.commands import output_of
from tests.support.daemon import ROOT, Daemon
from tests.support.graphctl import fail, succeed
from tests.support.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    succeed("credentials", folder)
    return folder


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory, secrets):
    folder, keys = tmp_path_factory.mktemp("cluster"), secrets / "daemon"
    store, peer, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    (folder / "tokens").write_text("only-a-test,admin,1,system:masters\n")
    output_of("openssl", "genrsa", "-out", folder / "accounts.pem")
    etcd = ["etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
    etcd += [f"--initial-cluster=default={peer}"]
    server = ["kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}"]
    server += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"]
    server += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24"]
    server += [f"--tls-cert-file={keys}/cert.pem", f"--tls-private-key-file={keys}/key.pem"]
    server += ["--token-auth-file=tokens", "--service-account-issuer=test"]
    server += [f"--service-account-{key}-file=accounts.pem" for key in ("key", "signing-key")]
    command = ["kubectl", f"--server=https://127.0.0.1:{port}", "--token=only-a-test"]
    command += [f"--certificate-authority={keys}/ca.pem", f"--cache-dir={folder}"]
    command += ["--kubeconfig=/dev/null", "--warnings-as-errors"]
    with ExitStack() as stack, open(folder / "log", "w") as log:
        for program in etcd, server:
            process = stack.enter_context(subprocess.Popen(program, cwd=folder, stderr=log))
            stack.callback(process.kill)
        ready = [*command, "get", "namespace", "default"]
        wait_until(lambda: subprocess.run(ready, capture_output=True).returncode == 0)
        yield lambda *arguments, **options: output_of(*command, *arguments, **options)


@pytest.fixture(scope="module")
def pods(kubectl, secrets):
    """Each set's template, after the commands of the manual."""
    kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    kubectl("create", "serviceaccount", "default")
    kubectl("create", "secret", "generic", "graphd-credentials", f"--from-file={secrets}/daemon")
    kubectl("apply", "--validate=strict", "--kustomize", ROOT / "deploy/kubernetes")
    templates = {}
    for found in json.loads(kubectl("get", "statefulsets", "--output=json"))["items"]:
        name, pod = found["metadata"]["name"], found["spec"]["template"]
        # As the set's controller would.
        pod["metadata"]["name"] = name
        for claim in found["spec"].get("volumeClaimTemplates", ()):
            volume = claim["metadata"]["name"]
            pod["spec"]["volumes"].append(
                {"name": volume, "persistentVolumeClaim": {"claimName": volume}}
            )
        kubectl(
            "create", "--filename=-", input=json.dumps(pod | {"apiVersion": "v1", "kind": "Pod"})
        )
        templates[name] = pod["spec"]
    return templates


def test_the_pods_are_admitted_as_restricted_and_each_service_finds_its_own(kubectl, pods):
    found = set()
    for service in json.loads(kubectl("get", "services", "--output=json"))["items"]:
        if labels := service["spec"].get("selector"):
            selector = ",".join(map("=".join, labels.items()))
            (pod,) = kubectl("get", "pods", "--output=name", "--selector", selector).split()
            found.add(pod.removeprefix("pod/"))
    assert found == pods.keys() and "graphd" in found


def test_the_daemon_starts_with_each_pods_flags_and_passes_its_probes(pods, secrets, tmp_path):
    image = (ROOT / "deploy/Containerfile").read_text()
    entry = json.loads(re.search("^ENTRYPOINT (.*)", image, re.MULTILINE)[1])
    variables = re.search("^ENV (.*)", image, re.MULTILINE)[1].split()
    address = f"127.0.0.1:{free_port()}"
    places = {
        "0.0.0.0:7470": address,
        "127.0.0.1:7470": address,
        "graphd-workers:7470": f"localhost:{free_port()}",
        "/etc/graphd/credentials": f"{secrets}/daemon",
        "/var/lib/graphd": str(tmp_path),
    }

    def here(text):
        return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)

    environment = dict(here(variable).split("=") for variable in variables)
    for pod in pods.values():
        (container,) = pod["containers"]
        listen, *flags = map(here, entry[1:] + container["args"])
        with Daemon(*flags, listen=listen.removeprefix("--listen=")):
            for kind in "startup", "readiness", "liveness":
                probe = container[f"{kind}Probe"]["exec"]["command"]
                assert output_of(*probe, **environment) == "SERVING\n"
        assert address in fail(*probe[1:], **environment)
