"""How 0.1.0.tar.xz was made: python tests/released/make_0_1_0.py CHECKOUT FOLDER

CHECKOUT holds the code of 0.1.0 (commit d368ec8), which does all the work. FOLDER is filled and then packed; methods
that it already holds are kept. Every scan, photo and weight is generated, and the keys sign nothing but these files.

The files are never made again to suit a later version: they stand for what laboratories hold.
"""

import contextlib
import gzip
import io
import json
import os
import shutil
import sys
import tarfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

HERE = Path(__file__).resolve().parent
CHECKOUT, FOLDER = (Path(each).resolve() for each in sys.argv[1:])
sys.path.insert(0, str(CHECKOUT))
PASSWORD = "open sesame"
os.environ |= {"LOGNAME": "technician", "SEEDSTATION_KEY_PASSWORD": PASSWORD, "HF_HUB_OFFLINE": "1"}

STEPS = "crop:low=600,high=3700 exclude savitzky-golay wavelet baseline:method=arpls snv emsc derivative"
SPECTRAL = {
    "auto": [],
    "auto-thorough": ["--thorough"],
    "eca-densenet": ["--model", "eca-densenet"],
    "eca-densenet-paper": ["--model", "eca-densenet", "--preset", "paper"],
    "pls-da": ["--model", "pls-da"],
    "svm": ["--model", "svm"],
    "every-step": ["--model", "pls-da", *(f"--step={step}" for step in STEPS.split())],
    "asls": ["--model", "svm", "--step=baseline:method=asls"],
    "rubberband": ["--model", "svm", "--step=baseline:method=rubberband"],
}
PHOTO = {
    "photo-auto": [],
    "photo-seca-l-densenet": ["--model", "seca-l-densenet"],
    "photo-seca-l-densenet-paper": ["--model", "seca-l-densenet", "--preset", "paper-pooled"],
}
CLASSES = ("dry healthy", "dry mouldy", "soaked healthy")
REVIEWER = ("--by", "Reviewer", "--reason")


def release(module):
    """By name, since these are the release's modules and do not follow today's as they move."""
    return __import__(module, fromlist=["_"])


def run(*arguments, code=0):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        found = release("seedstation.cli.main").main([str(each) for each in arguments])
    assert code in (None, found), arguments
    return output.getvalue()


def measure(method, inputs, *lot, code=0):
    run("classify", f"methods/{method}.method", *inputs, "--scans-per-sample=2", "--session", *lot, code=code)


def ask(*arguments, code=0):
    return [json.loads(line) for line in run(*arguments, "--json", code=code).splitlines()]


def at_station(name):
    os.environ["SEEDSTATION_HOME"] = str(FOLDER / name)


def write_scan(path, axis, percent):
    spectra = release("seedstation.spectra.spectrum")
    details = {"description": spectra.SIMULATED_MARK} if path.parent.name == "example" else {}
    spectrum = spectra.Spectrum(path.stem, axis, percent, spectra.Unit.PERCENT_TRANSMITTANCE, details)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(release("seedstation.instruments.formats.perkinelmer_sp_writer").write_sp(spectrum))


def write_scans():
    import numpy as np

    tea, random = release("seedstation.example.tea_seeds"), np.random.default_rng(0)

    def pellet(stem, absorbance, scans=2, thickness=1.0):
        for number, percent in enumerate(tea.pellet_scans(absorbance, scans, random, thickness), 1):
            write_scan(Path(f"{stem}_{number}.sp"), tea.AXIS[::8], percent[::8])

    for name in CLASSES:
        for number in range(24):
            pellet(f"references/scans/{name}/{name[0]}{name[-1]}{len(name)}n{number}", tea.seed(name, random))
    for number in range(1, 10):
        pellet(f"inputs/scans/seed{number}", tea.seed(CLASSES[number % 3], random))
    for number, share in enumerate((0.4, 0.5, 0.6), 1):
        healthy, mouldy = (tea.seed(name, random, spread=0) for name in CLASSES[:2])
        pellet(f"inputs/scans/between{number}", share * healthy + (1 - share) * mouldy)
    pellet("inputs/scans/plastic", tea.material(tea.POLYETHYLENE, random))
    pellet("inputs/scans/thick", tea.seed(CLASSES[0], random), thickness=9)
    pellet("inputs/scans/opaque", tea.seed(CLASSES[0], random), thickness=12)
    pellet("inputs/again/thick", tea.seed(CLASSES[0], random))
    pellet("inputs/again/seed3", tea.seed(CLASSES[1], random))
    pellet("inputs/later/种子20", tea.seed(CLASSES[0], random))
    pellet("inputs/example/simulated", tea.seed(CLASSES[0], random))
    film = sum(0.4 * tea.band(tea.AXIS, centre, 8) for centre in (3026, 2849.5, 1601.2, 1493, 1452, 1028.3))
    write_scan(Path("inputs/film.sp"), tea.AXIS, 100 * 10 ** -(0.05 + film))
    write_scan(Path("inputs/damp blank.sp"), tea.AXIS, 100 * 10 ** -(0.05 + 0.08 * tea.band(tea.AXIS, 3450, 250)))


def write_photos():
    photos = release("tests.support.photos")
    photos.write_photos(Path("references/photos"), 10)
    pictures = {f"{name}{at}": photos.seed_picture(name, at) for name in photos.COLOURS for at in (100, 101, 102)}
    pictures |= {"foreign": photos.foreign_picture(), "dark": pictures["amber100"].point(lambda level: level // 40)}
    Path("inputs/photos").mkdir(exist_ok=True)
    for name, picture in pictures.items():
        picture.save(f"inputs/photos/{name}.jpg", quality=92)
    photos.seed_picture("olive", 0, (60, 40)).save("inputs/logo.png")


def train_methods():
    """The networks are small and briefly trained, which changes their weights and not how they are stored or run."""
    spectral = release("seedstation.methods.spectral.network_training")
    spectral.RECIPE = replace(spectral.RECIPE, epochs=4)
    spectral.PAPER, spectral.PAPER_RECIPE = spectral.LIGHT, replace(spectral.RECIPE, epochs=25, batch_size=16)
    tuning = release("seedstation.methods.photo.fine_tuning")
    tuning.PAPER_RECIPE = replace(tuning.LAST_BLOCK_RECIPE, epochs=6, batch_size=4)
    committee = release("seedstation.methods.spectral.committee")
    blend = committee.blend

    def keep_both(*arguments):
        blended = blend(*arguments)
        return replace(blended, shares=blended.shares * 0 + 0.5, weights=blended.weights * 0 + 0.5)

    committee.blend, committee.FOLDS = keep_both, 2
    weights = release("tests.support.photos").tiny_weights()
    for name, options in (SPECTRAL | PHOTO).items():
        source = ["references/photos", "--weights", weights] if name in PHOTO else ["references/scans"]
        if not Path(out := f"methods/{name}.method").exists():
            print(name, flush=True)
            card = run("train", *source, "--out", out, "--subject", "generated seeds", *options, "--json")
            Path(f"references/{name}.json").write_text(card, encoding="utf-8")


def fill_spectra_session(session):
    lot, approved = (session, "--lot", "L-1"), ("--approved-by", "Approver")
    details = {"customer": "种子 & Co", "species": "Camellia oleifera", "origin": "Plot 4", "sampler": "Sampler"}
    details |= {"customer-contact": "Purchasing", "condition": "Dry", "notes": "=1+1 <b>as typed</b>"}
    details |= {"sampled-on": "2026-03-14", "received-on": "2026-03-16"}
    run("lot", session, "--lot", "L-0", *(f"--{name}={text}" for name, text in details.items()))
    run("lot", session, "--lot", "L-0", "--rename", "L-1")
    run("lot", *lot, "--blank", "inputs/damp blank.sp", "--polystyrene", "inputs/film.sp")
    measure("pls-da", ["inputs/scans"], *lot)
    measure("pls-da", Path("inputs/scans").glob("seed1_*"), *lot, code=None)
    measure("pls-da", Path("inputs/again").glob("thick*"), *lot)
    run("review", *lot, "--override", "seed4", "dry healthy", *REVIEWER, "Lapses with the method")
    run("review", *lot, "--reclassify", "methods/auto.method", *REVIEWER, "A better method")
    run("lot", *lot, "--at-most", "5", "--of", "dry mouldy")
    run("review", *lot, "--override", "seed1", "dry healthy", *REVIEWER, "Cut open and found sound")
    run("review", *lot, "--exclude", "seed2", *REVIEWER, "Dropped")
    run("review", *lot, "--withdraw", "seed2", *REVIEWER, "It was another seed")
    run("review", *lot, "--exclude", "plastic", *REVIEWER, "Not a seed")
    run("review", *lot, "--rename", "seed5", "fifth seed", *REVIEWER, "Misnamed")
    run("certify", *lot, "--out", "certificates/draft.pdf")
    run("certify", *lot, "--out", "certificates/superseded.pdf", *approved)
    measure("auto", Path("inputs/again").glob("seed3*"), *lot, "--again")
    run("certify", *lot, "--out", "certificates/amended.pdf", *approved, "--reason", "Seed 3 measured again")
    measure("svm", ["inputs/again"], session, "--lot", "L-2")
    run("lot", session, "--lot", "L-2", "--at-most", "10", "--of", "dry mouldy", "soaked healthy")
    run("lot", session, "--lot", "L-2", "--no-specification")
    run("lot", session, "--lot", "empty", "--customer", "Not yet measured")


def fill_photo_session(session):
    lot = (session, "--lot", "P-1")
    run("classify", "methods/photo-auto.method", "inputs/photos", "--session", *lot)
    run("lot", *lot, "--customer", "Photo customer", "--at-most", "60", "--of", "olive")
    run("review", *lot, "--exclude", "foreign", *REVIEWER, "Not a seed")
    run("certify", *lot, "--out", "certificates/photos.pdf", "--approved-by", "Approver")


def fill_station():
    write_lab_key = release("tests.support.certified").write_lab_key
    at_station("other station")
    run("station", "--name", "Other test laboratory")
    run("keys", "--export", "inputs/other.cer")
    at_station("station")
    run("station", "--name", "Test laboratory 实验室", "--address", "Line 1\nLine 2", "--contact", "Front desk")
    run("station", "--paper", "Letter", "--logo", "inputs/logo.png")
    run("keys", "--trust", "inputs/other.cer")
    method = release("seedstation.methods.loading").load_method(Path("methods/auto.method"))
    release("seedstation.methods.shelf").shelve(method)
    fill_spectra_session("sessions/spectra.seedsession")
    station_key = release("seedstation.certificates.keys").current_key().fingerprint
    with patch("tests.support.certified.timedelta", lambda days: timedelta(days=100 * days)):  # good for a century
        lab_key = write_lab_key(Path("references/laboratory.p12"), PASSWORD)
    run("keys", "--use", "references/laboratory.p12")
    fill_photo_session("sessions/photos.seedsession")
    run("station", "--backup", "backup.zip")
    return {"station_key": station_key, "laboratory_key": lab_key, "password": PASSWORD}


def write_other_sessions():
    """A recovered session, which 0.1.0's own tests kept, and one with the mark of the simulated example."""
    recovered = gzip.decompress((CHECKOUT / "tests/sessions/formats/format-1.h5.gz").read_bytes())
    Path("sessions/recovered.seedsession").write_bytes(recovered)
    lot = ("sessions/example.seedsession", "--lot", "E-1")
    measure("svm", ["inputs/example"], *lot)
    run("certify", *lot, "--out", "certificates/example.pdf", "--approved-by", "Approver")


def crash(name, start, change):
    """The session and its journal as they lie ahead of each write under that journal, and after the last."""
    session, journal = Path("references/crashing.seedsession"), Path("references/crashing.seedsession.journal")
    session.unlink(missing_ok=True)
    if start:
        shutil.copy(start, session)
    transaction, moments = release("seedstation.sessions.storage.transaction"), []

    def copying(step):
        def copy_first(*arguments):
            if journal.exists() and journal.stat().st_size and session.read_bytes() not in moments:
                moments.append(session.read_bytes())
                copy = Path(f"crashes/{name}-{len(moments):02}.seedsession")
                shutil.copy(session, copy)
                shutil.copy(journal, f"{copy}.journal")
            return step(*arguments)

        return copy_first

    with patch.object(transaction, "write_at", copying(transaction.write_at)), patch("os.fsync", copying(os.fsync)):
        change(session)
    return {"before": ask("audit", f"crashes/{name}-01.seedsession"), "after": ask("audit", session)}


def write_crashes():
    start, copy = "references/small.seedsession", "crashes/changed copy.seedsession"

    def add(folder):
        return lambda session: measure("svm", [folder], session, "--lot", "C-1")

    def name_customer(name):
        return lambda session: run("lot", session, "--lot", "C-1", "--customer", name)

    add("inputs/again")(start)
    shutil.copy(start, copy)
    name_customer("Saved in the copy")(copy)
    return {
        "first": crash("first", None, add("inputs/again")),
        "scans": crash("scans", start, add("inputs/later")),
        "small": crash("small", start, name_customer("Lost in the crash")),
    }


def session_answers(session):
    run("audit", session, "--rerun")
    run("export", session, "--out", "references/results.csv")
    table = Path("references/results.csv").read_text(encoding="utf-8-sig")
    if "photos" not in session.name:
        run("export", session, "--spectra", "--out", f"exports/{session.stem}.csv")
    return {name: ask(name, session) for name in ("audit", "lot", "export")} | {"table": table}


def method_answers(name):
    card = json.loads(Path(f"references/{name}.json").read_text(encoding="utf-8"))
    card["classes"] = card["rule"]["classes"]
    inputs = "inputs/photos" if name in PHOTO else "inputs/scans"
    return {
        "inputs": inputs,
        "card": {key: card[key] for key in ("name", "classes", "description", "created", "preprocessing", "subject")},
        "metrics": card["validation"]["metrics"],
        "classify": ask("classify", f"methods/{name}.method", inputs),
    }


def pack(parts):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name.endswith((".lock", "/cache")) else member

    with tarfile.open(HERE / "0.1.0.tar.xz", "w:xz", preset=9) as archive:
        for part in parts:
            archive.add(part, filter=anonymous)


def main():
    assert release("seedstation").SOFTWARE == "SeedStation 0.1.0"
    FOLDER.mkdir(exist_ok=True)
    os.chdir(FOLDER)
    made = ["station", "sessions", "certificates", "crashes", "exports"]
    for name in made:
        shutil.rmtree(name, ignore_errors=True)
        Path(name).mkdir()
    for file in Path("references").glob("*.seedsession"):
        file.unlink()
    at_station("other station")
    write_scans()
    write_photos()
    train_methods()
    answers = {"keys": fill_station()}
    write_other_sessions()
    answers |= {"crashes": write_crashes(), "register": ask("register")}
    answers["keys"]["trusted"] = [key.fingerprint for key in release("seedstation.certificates.keys").trusted_keys()]
    answers["methods"] = {name: method_answers(name) for name in SPECTRAL | PHOTO}
    answers["sessions"] = {path.stem: session_answers(path) for path in sorted(Path("sessions").glob("*.seedsession"))}
    answers["verify"] = {pdf.stem: ask("verify", pdf, code=None)[0] for pdf in sorted(Path("certificates").iterdir())}
    Path("answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1), encoding="utf-8")
    pack(["answers.json", "inputs", "methods", *made, "backup.zip"])


if __name__ == "__main__":
    main()
