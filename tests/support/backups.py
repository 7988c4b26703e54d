"""Ways to lose and to damage conversations."""

from tests.support.driving import DATABASE, database


async def erase(workspace, conversation_id):
    """As Delete and quitting do."""
    await workspace.delete(workspace.open(conversation_id))
    await workspace.store.purge([conversation_id])


def spoil_header(path):
    path.write_bytes(b"?" * 200 + path.read_bytes()[200:])


def spoil_table(folder, table):
    """Overwrites its first page. Nothing may have the database open."""
    with database(folder) as db:
        sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        page, size = db.execute(sql, (table,)).fetchone()
    with (folder / DATABASE).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"?" * size)
