"""Credentials that the openssl command makes, and so owe nothing to graphctl."""

import itertools
import secrets
import shutil
import subprocess

import grpc

from tests.support.protocol import Stub

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.certificate = folder / "ca.pem"
        self._counter = itertools.count()
        self._openssl(
            "req",
            "-x509",
            *NEW_KEY,
            "-subj",
            f"/CN={folder.name}",
            "-keyout",
            "ca.key",
            "-out",
            "ca.pem",
        )

    def _openssl(self, *arguments):
        subprocess.run(["openssl", *arguments], cwd=self.folder, check=True, capture_output=True)

    def issue(self, name, days=1, usage="serverAuth,clientAuth"):
        """The paths of a key and its certificate."""
        key, certificate = (self.folder / f"{next(self._counter)}.pem" for _ in range(2))
        extensions = [
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-addext",
            f"extendedKeyUsage={usage}",
        ]
        self._openssl(
            "req", *NEW_KEY, "-subj", f"/CN={name}", *extensions, "-keyout", key, "-out", "csr"
        )
        signer = ["-CA", "ca.pem", "-CAkey", "ca.key", "-copy_extensions", "copy"]
        self._openssl(
            "x509", "-req", "-in", "csr", *signer, "-days", str(days), "-out", certificate
        )
        return key, certificate

    def revocation_list(self, certificate):
        (self.folder / "index").touch()
        (self.folder / "ca.conf").write_text(
            "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n"
        )
        ca = ["ca", "-config", "ca.conf", "-cert", "ca.pem", "-keyfile", "ca.key"]
        self._openssl(*ca, "-revoke", certificate)
        self._openssl(*ca, "-gencrl", "-crldays", "1", "-out", "crl.pem")
        return (self.folder / "crl.pem").read_text()

    def equip(self, folder, *tenants):
        """Fills a folder for --credentials, and returns the tenants' tokens."""
        folder.mkdir(exist_ok=True)
        files = [*self.issue("graphd"), self.certificate]
        for name, source in zip(["key.pem", "cert.pem", "ca.pem"], files, strict=True):
            shutil.copy(source, folder / name)
        tokens = [secrets.token_urlsafe(24) for _ in tenants]
        lines = [f"{tenant} {token}\n" for tenant, token in zip(tenants, tokens, strict=True)]
        (folder / "tokens").write_text("".join(lines))
        return tokens

    def connect(self, daemon, token=None, pair=()):
        """A stub that trusts this authority."""
        files = [path.read_bytes() for path in (self.certificate, *pair)]
        credentials = grpc.ssl_channel_credentials(*files)
        if token is not None:
            bearer = grpc.access_token_call_credentials(token)
            credentials = grpc.composite_channel_credentials(credentials, bearer)
        return Stub(daemon.address, credentials=credentials)
