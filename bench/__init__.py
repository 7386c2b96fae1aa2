"""Salton beside the search engines that pip installs."""
