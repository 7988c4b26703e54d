"""Names the stage at which a connection failed, from any HTTP library's exception."""

import re
import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from desktop_chat.network.route import without_login

LOGIN_FAILED = "Logging in to the proxy failed. Give its login under Settings > Network."


class Diagnosis(NamedTuple):
    text: str
    detail: str
    is_transient: bool


def diagnose(error: BaseException, url: str, proxy: str | None) -> Diagnosis:
    chain = _causes(error)
    host = urlsplit(url).netloc
    peer = f"the proxy {without_login(proxy)}" if proxy else host
    detail = without_login(
        next((str(cause) for cause in reversed(chain) if str(cause)), type(error).__name__)
    )
    names = " ".join(type(cause).__name__ for cause in chain)

    def has(kind: type[BaseException]) -> bool:
        return any(isinstance(cause, kind) for cause in chain)

    if has(ssl.SSLCertVerificationError):
        remedy = "If a company proxy re-signs TLS, choose its CA file under Settings > Network."
        return Diagnosis(f"TLS failed: the certificate of {host} is not trusted. {remedy}", detail, False)
    if has(socket.gaierror):
        return Diagnosis(f"Name look-up failed for {peer}. Check the address and the network.", detail, True)
    if (
        proxy
        and "Proxy" in names
        and (status := re.match(r"(?:Tunnel connection failed: )?(\d{3})\b", detail))
    ):
        refused = f"The way through {peer} to {host} was refused."
        return Diagnosis(LOGIN_FAILED if status[1] == "407" else refused, detail, status[1] >= "500")
    if has(ssl.SSLError) and "Read" not in names and "Protocol" not in names:
        return Diagnosis(f"TLS failed: the handshake with {host} broke off.", detail, has(ssl.SSLEOFError))
    if has(ConnectionRefusedError) or re.search("ConnectError|ConnectTimeout|NewConnection", names):
        return Diagnosis(
            f"Connecting to {peer} failed. Check the address, and that it is running.", detail, True
        )
    return Diagnosis(f"The connection to {host} broke off.", detail, True)


def _causes(error: BaseException) -> list[BaseException]:
    """Outermost first. Libraries also hide a cause in a group, an argument or a keyword."""
    chain = [error]
    for current in chain:
        held = [
            current.__cause__ or current.__context__,
            *current.args,
            *getattr(current, "exceptions", ()),
            *getattr(current, "kwargs", {}).values(),
        ]
        chain += [
            cause
            for cause in dict.fromkeys(c for c in held if isinstance(c, BaseException))
            if cause not in chain
        ]
    return chain
