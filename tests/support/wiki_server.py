"""A loopback stand-in for MediaWiki's api.php, with a few pages written for the tests."""

import json
import re
import threading
import unicodedata
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

FOOTNOTE = '<sup class="reference"><a href="#cite_note-1">[1]</a></sup>'
EDIT_LINK = '<span class="mw-editsection">[<a href="/edit">edit</a>]</span>'
LINKS_PER_REPLY = 2


def heading(title, level=2):
    return f'<div class="mw-heading mw-heading{level}"><h{level}>{title}</h{level}>{EDIT_LINK}</div>'


def old_heading(title, level=2):
    return f'<h{level}><span class="mw-headline">{title}</span>{EDIT_LINK}</h{level}>'


PAGES = {
    "Christopher Nolan": f"""
        <style>.infobox {{ float: right }}</style>
        <table class="infobox biography vcard">
        <tr><th colspan="2">Christopher Nolan</th></tr>
        <tr><th>Born</th><td><span style="display:none">(1970-07-30)</span>30 July 1970<br>London</td></tr>
        <tr><th>Occupations</th><td><ul><li>Director</li><li>Screenwriter</li></ul></td></tr>
        </table>
        <p><b>Christopher Nolan</b> is a film director. He has won two Academy Awards.{FOOTNOTE}</p>
        {heading("Career")}<p>His first feature was <i>Following</i>.</p>
        {heading("Breakthrough", 3)}<p><i>Memento</i> made his name.</p>
        {heading("Awards")}
        <table class="wikitable">
        <tr><th>Year</th><th>Award</th><th>Category</th><th>Result</th></tr>
        <tr><td>2018</td><td rowspan="3">Academy Awards</td><td>Best Director</td><td>Nominated</td></tr>
        <tr><td rowspan="2">2024</td><td>Best Director</td><td>Won</td></tr>
        <tr><td>Best Picture</td><td>Won</td></tr>
        </table>
        {heading("References")}
        <div class="reflist"><ol class="references">
        <li><span class="mw-cite-backlink">^</span> A newspaper report.</li></ol></div>
        <div class="navbox"><h3>Navigation</h3>Films by other directors</div>""",
    "Ben Stiller": f"""
        <table class="infobox">
        <tr><th colspan="2">Ben Stiller</th></tr>
        <tr><th>Born</th><td>November 30, 1965<br>New York City</td></tr>
        </table>
        <p><b>Ben Stiller</b> is an actor and film director. He has won one Emmy Award.{FOOTNOTE}</p>
        <div id="toc" class="toc"><h2>Contents</h2><ul><li>1 Awards</li></ul></div>
        {old_heading("Awards")}
        <table class="wikitable">
        <tr><th>Year</th><th>Award</th><th>Work</th><th>Result</th></tr>
        <tr><td>1993</td><td rowspan="2">Emmy Awards</td><td>The Ben Stiller Show</td><td>Won</td></tr>
        <tr><td>2022</td><td>Severance</td><td>Nominated</td></tr>
        </table>""",
    "Mercury": """
        <p><b>Mercury</b> may refer to:</p>
        <ul><li><a href="/wiki/Mercury_(planet)" title="Mercury (planet)">Mercury</a>, a planet</li>
        <li><a href="/wiki/Mercury_(element)" title="Mercury (element)">Quicksilver</a>, a metal</li>
        <li><a class="new" href="/w/index.php?title=Mercury_(boat)&amp;redlink=1"
            title="Mercury (boat) (page does not exist)">Mercury</a>, a boat</li></ul>""",
    "Mercury (planet)": "<p>Mercury is the planet nearest the Sun.</p>",
    "Mercury (element)": "<p>Mercury is a liquid metal.</p>",
    "Café": "<p>A café serves coffee.</p>",
}
REDIRECTS = {
    "Chris Nolan": "Christopher Nolan",
    "Nolan's awards": "Christopher Nolan#Awards",
    "Cafés": "Café",
}


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    params: dict
    headers: dict


class WikiServer:
    """Change `pages` (HTML by title), `redirects` and `suggestions` freely.

    Replies put in `scripted` are served first, one per request. Each request is added to `requests`,
    releases `arrivals`, and then waits while `gate` is clear.
    """

    def __init__(self):
        self.pages = dict(PAGES)
        self.redirects = dict(REDIRECTS)
        self.suggestions = {}
        self.scripted = []
        self.requests = []
        self.arrivals = threading.Semaphore(0)
        self.gate = threading.Event()
        self.gate.set()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.wiki = self
        self._origin = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = f"{self._origin}/w/api.php"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self.gate.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def answer(self, request):
        self.requests.append(request)
        self.arrivals.release()
        self.gate.wait()
        if self.scripted:
            return self.scripted.pop(0)
        params = request.params
        if params["action"] == "parse":
            html = f'<div class="mw-parser-output">{self._html(params["pageid"])}</div>'
            reply = {"parse": {"text": {"*": html}}}
        elif params.get("list") == "search":
            reply = {"query": self._search(params["srsearch"], int(params["srlimit"]))}
        elif params.get("generator") == "links":
            reply = self._links(params["pageids"], int(params.get("gplcontinue", 0)))
        else:
            reply = {"query": self._info(params["titles"])}
        return Reply(body=json.dumps(reply).encode(), headers={"Content-Type": "application/json"})

    def _html(self, page_id):
        return list(self.pages.values())[int(page_id) - 1]

    def _search(self, query, limit):
        texts = {title: " ".join(re.sub("<.*?>", " ", html).split()) for title, html in self.pages.items()}
        words = query.lower().split()
        hits = [title for title in texts if all(word in f"{title} {texts[title]}".lower() for word in words)]
        found = {
            "search": [
                {"title": title, "snippet": f'<span class="searchmatch">{texts[title][:120]}</span>'}
                for title in hits[:limit]
            ]
        }
        if query in self.suggestions:
            found["searchinfo"] = {"suggestion": self.suggestions[query]}
        return found

    def _links(self, page_id, start):
        titles = re.findall(r'title="(.*?)(?: \(page does not exist\))?"', self._html(page_id))
        end = start + LINKS_PER_REPLY
        pages = {
            str(number): {"title": title} | ({} if title in self.pages else {"missing": ""})
            for number, title in enumerate(titles[start:end])
        }
        return {"query": {"pages": pages}} | ({"continue": {"gplcontinue": end}} if end < len(titles) else {})

    def _info(self, asked):
        title = unicodedata.normalize("NFC", re.split("[#|]", asked)[0].replace("_", " "))
        title = title[:1].upper() + title[1:]
        if title.startswith("Wikt:"):
            return {"interwiki": [{"title": title, "iw": "wikt"}]}
        if title.startswith("Special:"):
            return {"pages": {"-1": {"title": title, "special": ""}}}
        if re.search(r"[<>\[\]{}]", title):
            return {"pages": {"-1": {"title": title, "invalid": ""}}}
        query = {}
        if title in self.redirects:
            target, _, fragment = self.redirects[title].partition("#")
            query["redirects"] = [
                {"from": title, "to": target} | ({"tofragment": fragment} if fragment else {})
            ]
            title = target
        if title not in self.pages:
            return query | {"pages": {"-1": {"title": title, "missing": ""}}}
        page_id = list(self.pages).index(title) + 1
        url = f"{self._origin}/wiki/{quote(title.replace(' ', '_'))}"
        page = {"pageid": page_id, "title": title, "fullurl": url}
        if "may refer to" in self.pages[title]:
            page["pageprops"] = {"disambiguation": ""}
        return query | {"pages": {str(page_id): page}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        params = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        reply = self.server.wiki.answer(Request(params, dict(self.headers)))
        try:
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)
        except ConnectionError:
            # Tests make the client hang up on purpose.
            self.close_connection = True

    def log_message(self, *arguments):
        pass
