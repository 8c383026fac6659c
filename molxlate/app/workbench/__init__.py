"""The app's main tab, where documents become a checked table.

The browser holds the files and the rows. It asks for one page, correction or export at a time.
"""
