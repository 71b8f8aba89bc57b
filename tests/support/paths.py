from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
FIRST_FORMAT = ROOT / "tests" / "formats" / "1" / "data"
