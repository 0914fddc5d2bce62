from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested import InputError, TemporalTriplesFactory

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y", "%A, %B %d, %Y"]
SPELLINGS += ["%Y-%m-%dT00:00:00Z", "%Y-%m-%d 00:00:00", "%d/%m/%Y 12:00 AM", "%Y年%m月%d日", "%Y-%m-%d 0:00"]


@pytest.fixture
def steps(write):
    def steps(*times, **options):
        path = write("".join(f"a\tr\tb\t{time}\n" for time in times))
        return TemporalTriplesFactory.from_path(path, **options).timeline.labels

    return steps


@given(st.dates(date(1000, 1, 1), date(2999, 1, 1)).filter(lambda day: day.day > 1))
def test_all_spellings_are_one_step(steps, day):
    assert steps(*(day.strftime(spelling) for spelling in SPELLINGS), date_format="dmy") == [day.isoformat()]


@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        (["10", "9", "-3", "09", "5760.0"], {}, ["-3", "9", "10", "5760"]),
        (["03/04/2014", "25/04/2014"], {}, ["2014-04-03", "2014-04-25"]),
        (["3/4/2014", "4/25/2014"], {}, ["2014-03-04", "2014-04-25"]),
        (["03/04/2014"], {"date_format": "mdy"}, ["2014-03-04"]),
        (["03/04/14"], {"date_format": "%d/%m/%y"}, ["2014-04-03"]),
        (["March 2014", "2014-04", "05/2014", "6/2014", "12/2014"], {}, [f"2014-{m:02}" for m in (3, 4, 5, 6, 12)]),
        (["2014/123"], {"date_format": "%Y/%j"}, ["2014-05-03"]),
        (["20140302", "20140228"], {}, ["2014-02-28", "2014-03-02"]),
        (["2014-03-02T23:30-01:00", "3 March 2014 02:30 +02:00"], {"granularity": "given"}, ["2014-03-03T00:30:00"]),
    ],
)
def test_times(times, options, expected, steps):
    assert steps(*times, **options) == expected


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/01/2014", "03/04/2014"], "line 2: day and month are ambiguous.*--date-format dmy"),
        (["13/04/2014", "04/13/2014"], "line 2: .* one order"),
        (["2014-01-01", "2014-02-30"], "line 2: '2014-02-30' is not a date"),
        (["2014-01-02", "2014-13-01"], "line 2: '2014-13-01' is not a date"),
        *(
            (["2014-01-02", text], f"line 2: '{text}' is not a date")
            for text in ("3 March", "03/04/14", "14", "41700", "now", "NaT")
        ),
    ],
)
def test_unclear_times_are_refused(times, message, steps):
    with pytest.raises(InputError, match=message):
        steps(*times)
