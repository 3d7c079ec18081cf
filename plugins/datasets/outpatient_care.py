"""What the three simulated claims datasets share: everyday codes, and conditions that come with age."""

from harness import Scenario


def in_system(system: str, codes: str) -> str:
    return " ".join(f"{system}:{code}" for code in codes.split())


DIAGNOSES = in_system(
    "icd9",
    """465.9 460 466.0 523.40 521.00 461.9 558.9 372.00 692.9 463 784.0 780.4 789.00 536.8 729.1 462 724.2
    564.00 477.9 786.2 599.0 535.50 708.9 780.52 464.00 372.14 487.1 724.5 110.4 682.9 719.40 786.50 698.9
    490 528.9 706.1 380.10 455.6 845.00 847.2 726.10 716.90 780.79 367.1 785.1 486 592.0 053.9 V70.0""",
)

DRUGS = in_system(
    "atc",
    """N02BE M01AB A02AX R05FA R06AB R05CB A02AA R01BA A03FA R06AE M01AG A02BA R05DA M03BX N05BA M01AE J01DB
    J01CA A03AX H02AB R06AX D07AC S01AB R03CC A06AB R03DA M02AA N07CA A07DA S01GX R05CA A02AD M01AC R05DB
    S01BA D07CC A03AA N05CF D01AC J01FA S01AA A11DA M03BB B02AA A03BB R06AA J01AA D06AX A07BC A02BC J01MA
    A01AC N05CD J01CR R01AD J01EE S01XA D07AB A11EA B03BA N06AB J01CF M01AH C07AA C03CA N06AX A06AD D07AD
    N03AE R03AC A09AA J01DC N02AX C04AD N06BX J01FF A05BA G04BD J02AC N06AA C05AX P01AB J05AB B03AA A12AA
    D10AF S02AA N03AX C01DA N05AH J01GB C02CA H03AA N05AL S01ED C03AA D01BA A04AA R03BA N02CC C03DA P02CA
    B01AA C01BD N04BA H03BB C01AA J07BB J04AC N06DA""",
)

CONDITIONS = (
    Scenario.Condition("icd9:401.9 icd9:402.90 atc:C08CA atc:C09CA atc:C07AB", 0.10, per_decade=2.0),
    Scenario.Condition("icd9:250.00 icd9:272.4 atc:A10BA atc:A10BB", 0.05, per_decade=1.7),
    Scenario.Condition("icd9:414.9 icd9:413.9 icd9:272.0 atc:B01AC atc:C10AA", 0.03, per_decade=2.0),
    Scenario.Condition("icd9:493.90 icd9:477.9 atc:R03AC atc:R03BA", 0.05, per_decade=0.9),
    Scenario.Condition("icd9:496 icd9:491.9 atc:R03DA atc:R05CB", 0.02, per_decade=1.8),
    Scenario.Condition("icd9:571.40 icd9:070.30 atc:A05BA", 0.04, per_decade=1.2),
)
