"""Images, masks, video, tables and files: colour order, orientation and labels are decided here.

A picture is an upright H×W×3 uint8 array in RGB order. A mask is H×W uint8 with 0 for background,
1 for arm and 255 for ignore. An alpha is H×W uint8 with 255 for arm.
"""
