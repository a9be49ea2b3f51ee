"""A self-signed certificate, since a phone's browser gives its camera to HTTPS pages only."""

import datetime
import ipaddress
import os
from collections.abc import Collection
from pathlib import Path

import platformdirs
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from deeplab_egoarm.media import files

_LIFETIME = datetime.timedelta(days=365)


def self_signed(hostnames: Collection[str]) -> tuple[Path, Path]:
    """Return the paths of a certificate for `hostnames` and of its key.

    Both are kept between runs, so that a phone is asked to trust them once.
    """
    folder = (
        Path(os.environ.get("EGOARM_STATE") or platformdirs.user_state_dir("deeplab-egoarm"))
        / "tls"
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    certificate, private_key = folder / "certificate.pem", folder / "key.pem"
    names = x509.SubjectAlternativeName([_general_name(name) for name in sorted(hostnames)])
    now = datetime.datetime.now(datetime.UTC)
    if certificate.exists() and private_key.exists():
        kept = x509.load_pem_x509_certificate(certificate.read_bytes())
        covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if set(names) <= set(covered) and kept.not_valid_after_utc > now + _LIFETIME / 12:
            return certificate, private_key
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "egoarm serve")])
    start = now - datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), start, now + _LIFETIME
    )
    signed = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    certificate.unlink(missing_ok=True)
    files.write_bytes(
        private_key,
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )
    private_key.chmod(0o600)
    files.write_bytes(certificate, signed.public_bytes(pem))
    return certificate, private_key


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name.encode("idna").decode())
