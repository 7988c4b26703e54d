# The frozen app, for all three systems. packaging/build.py runs this, after writing the icons and notices.
import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)
import contents
from project import APP_ID, CHECKOUT, GENERATED, NAME, VERSION, macos_identity

analysis = Analysis(
    [str(CHECKOUT / "packaging" / "frozen_main.py")],
    pathex=[str(CHECKOUT)],
    hiddenimports=contents.hidden_modules(),
    excludes=contents.unwanted_modules(),
    datas=contents.data_files(),
    # Reading the index of an archive of 6,000 modules would add a twentieth to each launch.
    noarchive=True,
)
contents.trim(analysis)
archive = PYZ(analysis.pure)


def program(name, *, console):
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=str(GENERATED / "icon.ico") if sys.platform == "win32" else None,
        codesign_identity=macos_identity(),
        entitlements_file=str(CHECKOUT / "packaging" / "macos" / "entitlements.plist"),
    )


# Windows decides by the program whether it gets a console, so there the window has one of its own.
programs = [program("desktop-chat", console=sys.platform != "darwin")]
programs += [program("desktop-chat-window", console=False)] if sys.platform == "win32" else []
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="desktop-chat")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{NAME}.app",
        icon=str(GENERATED / "icon.icns"),
        bundle_identifier=APP_ID.replace("_", "-"),
        version=VERSION,
        info_plist={
            "CFBundleVersion": VERSION,
            "LSApplicationCategoryType": "public.app-category.developer-tools",
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Log",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": ["public.json"],
                }
            ],
        },
    )
