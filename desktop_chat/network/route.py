"""The proxy and the certificates to use. Whatever is left empty follows the system."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit
lazy import ssl
lazy import urllib.request

lazy import truststore

DIRECT = "none"
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE")


class RouteError(Exception):
    """A network setting that cannot be used, in words for the user."""


@dataclass(frozen=True)
class Route:
    proxy: str = ""
    """An address, or DIRECT."""
    bypass: str = ""
    ca_file: str = ""
    login: str = field(default="", repr=False)
    """user:password, for `proxy`."""

    def proxy_for(self, url: str) -> str | None:
        """The proxy's URL, login included."""
        parts = urlsplit(url)
        host, place = parts.hostname or "", parts.netloc
        if self.proxy == DIRECT or _is_listed(host, place, self.bypass):
            return None
        if not self.bypass and (
            urllib.request.proxy_bypass(place)
            or _is_listed(host, place, urllib.request.getproxies().get("no", ""))
        ):
            return None
        if self.proxy:
            scheme, _, address = self.proxy.partition("://")
            login = ":".join(quote(part, safe="") for part in self.login.split(":", 1))
            return f"{scheme}://{login}@{address}" if login else self.proxy
        system = urllib.request.getproxies()
        proxy = system.get(parts.scheme) or system.get("all")
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy

    def ssl_context(self) -> ssl.SSLContext:
        """Trusts the system's store, and the CA file as well. Reading them takes a while."""
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        named = [self.ca_file] if self.ca_file else filter(None, map(os.environ.get, _CA_VARIABLES))
        for path in dict.fromkeys(named):
            try:
                context.load_verify_locations(path)
            except OSError as error:
                cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
                raise RouteError(f"The CA file {path} cannot be used: {cause}.") from error
        return context

    def client_options(self, url: str) -> dict[str, Any]:
        """For an httpx2 client that talks to this address."""
        proxy = self.proxy_for(url)
        if proxy and not proxy.startswith(("http://", "https://")):
            raise RouteError(f"Only http and https proxies work, and {without_login(proxy)} is neither.")
        return {"proxy": proxy, "verify": self.ssl_context(), "trust_env": False}


def without_login(url: str) -> str:
    return re.sub(r"://.*@", "://", url)


def _is_listed(host: str, place: str, listing: str) -> bool:
    """Entries are hosts with their subdomains, host:port, address ranges, or *."""
    for entry in re.findall(r"[^\s,;]+", listing.lower()):
        name = entry.removeprefix("*").removeprefix(".")
        if entry == "*" or name in (host, place) or host.endswith(f".{name}") or _is_in_range(host, entry):
            return True
    return False


def _is_in_range(host: str, entry: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False
