"""The code that runs inside mypy and reads its trees and types."""
