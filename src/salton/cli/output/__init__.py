"""What commands write. Text from documents, files or users is always data, never markup."""
