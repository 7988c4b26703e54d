<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>$id</id>
  <name>Desktop Chat</name>
  <summary>Chat with Claude and see every tool call</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Desktop Chat is a chat for Claude in which every tool call can be seen, paused, changed and run again. It works
      with the Anthropic API, Amazon Bedrock and local servers, and with your own Python functions and MCP servers.
    </p>
  </description>
  <launchable type="desktop-id">desktop-chat.desktop</launchable>
  <provides>
    <binary>desktop-chat</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="$version" date="$date"/>
  </releases>
</component>
