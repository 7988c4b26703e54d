"""Sends botocore's requests by the app's route, on connections that Stop can cut."""

import logging
import socket
import threading
from functools import partial
from typing import Any
from urllib.parse import unquote

import urllib3
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from urllib3.connection import HTTPConnection, HTTPSConnection

from desktop_chat.network.route import Route, without_login
from desktop_chat.providers.bedrock.jobs import Job, current_job

CONNECT_SECONDS = 10
READ_SECONDS = 30

logger = logging.getLogger(__name__)


class UnreachableError(Exception):
    """Says which address failed, as one request may also need SSO and STS."""

    def __init__(self, url: str, proxy: str | None) -> None:
        super().__init__()
        self.url, self.proxy = url, proxy


class _Connection(HTTPConnection):
    _job: Job[Any] | None = None

    def request(self, *arguments: Any, **keywords: Any) -> None:
        if self.sock is None:
            self.connect()
        self._job = job = current_job.get()
        # TLS through a TLS proxy wraps the socket once more.
        job.on_stop(partial(self._cut, job, getattr(self.sock, "socket", self.sock)))
        super().request(*arguments, **keywords)

    def _cut(self, job: Job[Any], sock: Any) -> None:
        """Closing would wait for the reader. The plain shutdown frees it, and leaves its TLS state alone."""
        if self._job is job:
            try:
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
            except OSError as error:
                logger.debug("The connection was closed already: %s", error)


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class Transport:
    def __init__(self, route: Route) -> None:
        self.route = route
        self._context = route.ssl_context()
        self._managers: dict[str | None, urllib3.PoolManager] = {}
        self._lock = threading.Lock()

    def send(
        self, request: AWSPreparedRequest, read_seconds: float | None = READ_SECONDS, **_: object
    ) -> AWSResponse:
        """A handler for botocore's before-send. The response's body is still unread."""
        proxy = self.route.proxy_for(request.url)
        try:
            raw = self._manager(proxy).urlopen(
                request.method,
                request.url,
                body=request.body,
                headers=dict(request.headers),
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=read_seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(request.url, proxy) from error
        return AWSResponse(request.url, raw.status, raw.headers, raw)

    def close(self) -> None:
        with self._lock:
            for manager in self._managers.values():
                # Clearing a manager only forgets its pools.
                for key in manager.pools.keys():  # noqa: SIM118 - the container refuses iteration
                    manager.pools[key].close()
            self._managers.clear()

    def _manager(self, proxy: str | None) -> urllib3.PoolManager:
        with self._lock:
            if proxy not in self._managers:
                self._managers[proxy] = self._new_manager(proxy)
                self._managers[proxy].pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
            return self._managers[proxy]

    def _new_manager(self, proxy: str | None) -> urllib3.PoolManager:
        if proxy is None:
            return urllib3.PoolManager(maxsize=10, ssl_context=self._context)
        login = urllib3.util.parse_url(proxy).auth
        return urllib3.ProxyManager(
            without_login(proxy),
            proxy_headers=urllib3.make_headers(
                proxy_basic_auth=login and unquote(login), proxy_basic_auth_encoding="utf-8"
            ),
            proxy_ssl_context=self._context,
            maxsize=10,
            ssl_context=self._context,
        )
