"""Labelled things, in the files of COCO, YOLO and Pascal VOC."""
