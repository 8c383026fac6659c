"""Phrase matching: how alike are an anchor and a target, given the targets around it?"""
