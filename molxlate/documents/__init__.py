"""Every structure in a document, with its page, box and compound number.

`files.py` opens a document as pages, and `extraction.py` takes each through these in order:

    finding     the detector marks the page, and the reader reads each region
    text        the page's lines, each read only when it is asked for
    labels      compound numbers, and notes such as "(±)" or "hydrochloride"
    r_groups    the compounds that lists and tables make of Markush structures
    reactions   arrows, and scope figures

`train/` trains the detector.
"""
