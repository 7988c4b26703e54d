; The per-user installer. package.py runs this, and defines the names that are not defined here.
; The user's data is in $LOCALAPPDATA\desktop-chat, which nothing here may touch.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
AllowSkipFiles off

!include LogicLib.nsh
!include MUI2.nsh

!define COMMAND "desktop-chat.exe"
!define WINDOW "desktop-chat-window.exe"
!define UNINSTALLER "uninstall-desktop-chat.exe"
!define SHORTCUT "$SMPROGRAMS\${NAME}.lnk"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\desktop-chat"
!define APP_PATH "Software\Microsoft\Windows\CurrentVersion\App Paths\${COMMAND}"

Name "${NAME}"
Caption "${NAME} ${VERSION} Setup"
OutFile "${TARGET}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOW}"
!define MUI_FINISHPAGE_SHOWREADME "$INSTDIR\${NOTICES}"
!define MUI_FINISHPAGE_SHOWREADME_TEXT "Show the third-party licence notices"
!define MUI_FINISHPAGE_SHOWREADME_NOTCHECKED
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed. Your conversations, settings and keys are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running. A silent run gives up, with exit code 2.
!macro RequireClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is running. Quit it, then choose Retry." /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Abort "${NAME} is running, so nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro RequireAppClosed FOLDER
  !insertmacro RequireClosed "${FOLDER}\${COMMAND}"
  !insertmacro RequireClosed "${FOLDER}\${WINDOW}"
!macroend

; Only the old version's uninstaller knows which files were its own.
Function RemoveOldVersion
  ReadRegStr $1 HKCU "${ENTRY}" InstallLocation
  ${If} $1 != ""
  ${AndIf} ${FileExists} "$1\${UNINSTALLER}"
    !insertmacro RequireAppClosed $1
    DetailPrint "Removing the installed version"
    ClearErrors
    ; With _?= it runs in place, so it can be waited for, but cannot delete itself.
    ExecWait '"$1\${UNINSTALLER}" /S _?=$1' $0
    ${If} ${Errors}
    ${OrIf} $0 != 0
      SetErrorLevel 2
      Abort "The version in $1 could not be removed."
    ${EndIf}
    Delete "$1\${UNINSTALLER}"
    RMDir $1
  ${EndIf}
FunctionEnd

Section Install
  !insertmacro RequireAppClosed $INSTDIR
  Call RemoveOldVersion

  ; These come first, so that an installation that fails halfway can be removed.
  SetOutPath $INSTDIR
  ClearErrors
  WriteUninstaller "$INSTDIR\${UNINSTALLER}"
  ${If} ${Errors}
    SetErrorLevel 2
    Abort "Could not write to $INSTDIR."
  ${EndIf}
  WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\${WINDOW}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

  File /r "${FROZEN}\*"

  ; For Run and `start`. PATH is left alone, as NSIS cannot read a long one whole.
  WriteRegStr HKCU "${APP_PATH}" "" "$INSTDIR\${COMMAND}"

  ; The app's working folder, which MCP servers inherit.
  SetOutPath $PROFILE
  CreateShortcut "${SHORTCUT}" "$INSTDIR\${WINDOW}"
SectionEnd

Section Uninstall
  !insertmacro RequireAppClosed $INSTDIR
  !include "${REMOVALS}"
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${APP_PATH}"
  Delete "$INSTDIR\${UNINSTALLER}"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
