"""Bytes, trees and edits of one source file."""
