"""The dialogs for profiles and for a conversation's options."""
