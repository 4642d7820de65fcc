import matplotlib as mpl
import seaborn as sns

from dlmlkit.plots import style


def test_the_theme_is_seaborns():
    with mpl.rc_context():
        style.use_style("")
        ours = mpl.rcParams.copy()
        sns.set_theme("notebook", "ticks", list(style.PALETTE), font_scale=0.85)
        differing = {key for key in ours if key != "backend" and ours[key] != mpl.rcParams[key]}
    # The cycle has the same colours, as numbers.
    own = "axes.prop_cycle axes.titlesize font.family font.sans-serif image.cmap legend.frameon"
    assert differing <= set(own.split())
