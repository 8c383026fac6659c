"""The reader finds a drawing's atoms and bonds, and RDKit writes the InChI.

Four small networks share the work. The *gauge* judges scale and orientation, the *spotter* finds
points where atoms may be, the *linker* names those points and the bonds between them, and the
*speller* reads written labels such as CO2Et.
"""
