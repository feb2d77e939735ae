def install_fake_package(folder, version):
    (folder / "only_here.py").write_text(
        "import harness\nfrom harness_plugins.svd import Baseline\n"
        "@harness.hookimpl\ndef harness_algorithms():\n    return {'only_here': Baseline}\n"
    )
    (folder / "only_here.dist-info").mkdir()
    (folder / "only_here.dist-info/METADATA").write_text(f"Name: only-here\nVersion: {version}\n")
    (folder / "only_here.dist-info/entry_points.txt").write_text("[harness]\nonly_here = only_here\n")
