"""What the tests put round the real programs: a sealed project, a scripted model, a stand-in for GitHub."""
