import pytest

from desktop_chat.tools.python.survey import ToolFileError, survey


def surveyed(tmp_path, content):
    path = tmp_path / "mine.py"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return survey(path)


@pytest.mark.parametrize(
    "code",
    [
        "import anthropic\nclient = anthropic.Anthropic()",
        "load_dotenv()\nlogging.basicConfig()\nsys.path.insert(0, 'lib')",
        "def main(): input()\nif __name__ == '__main__':\n    main()",
        "TABLE = {}\nfor key in 'ab':\n    TABLE[key] = 1",
        "try:\n    import yaml\nexcept ImportError:\n    print('Install it')\n    sys.exit(1)",
        "with open('data.json') as file:\n    DATA = json.load(file)",
        "ask = lambda: input()",
    ],
)
def test_set_up_is_no_main_program(tmp_path, code):
    assert surveyed(tmp_path, code).main_program == []


@pytest.mark.parametrize(
    "statement",
    [
        "print('hello')",
        "name = input()",
        "reply = client.messages.create(\n    model='m',\n)",
        "reply = bedrock.converse()",
        "answer = chat()",
        "chat()",
        "asyncio.run(main())",
        "while True:\n    pass",
        "for city in CITIES:\n    print(city)",
        "with client.messages.stream() as stream:\n    pass",
    ],
)
def test_a_main_program_is_quoted_with_its_line(tmp_path, statement):
    found = surveyed(tmp_path, f"def chat(): return _send()\ndef _send(): c.messages.create()\n{statement}\n")
    assert (found.main_program, found.functions) == ([(3, statement)], ["chat"])


def test_what_uses_the_main_programs_results_belongs_to_it(tmp_path):
    found = surveyed(tmp_path, "name = input()\nloud = name.upper()\nLIMIT = 3")
    assert [line for line, _ in found.main_program] == [1, 2]


@pytest.mark.parametrize(
    "content",
    ["\ufeff#\r\nprint('é')\r\n".encode(), "# coding: cp1252\nprint('é')".encode("cp1252"), "\f\rprint('é')"],
)
def test_files_are_read_as_python_reads_them(tmp_path, content):
    assert surveyed(tmp_path, content).main_program == [(2, "print('é')")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\ndef broken(:", "line 2: invalid syntax"),
        ("\n\nreturn", "line 3: 'return' outside function"),
        (b"\nx = '\xe9'", "line 2: .*UTF-8"),
        (b"\n\n# \xe9\n", "line 3: .*UTF-8"),
        ("x = 1".encode("utf-16"), "line 1: .*UTF-8"),
    ],
)
def test_an_unreadable_file_is_explained(tmp_path, content, message):
    with pytest.raises(ToolFileError, match=f"mine.py, {message}"):
        surveyed(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ToolFileError, match=r"gone\.py cannot be read"):
        survey(tmp_path / "gone.py")
