"""Judges the app's own models: each wanted table must take a row through them, and give it back."""

from decorbench.judging import Evidence, RoundTrip, Verdict, check, fail, ok, skip


@check("models.rows", asked_by="write-and-read")
def models_write_and_read_a_row(trial: Evidence) -> Verdict:
    built = {pair.wanted for pair in trial.comparison.tables}
    wanted = trial.wanted.tables if trial.wanted else {}
    faults = [f"{table}: the table is missing" for table in wanted if table not in built]
    faults += [f"{trip.table}: {why}" for trip in trial.round_trips if (why := fault(trip))]
    if faults:
        return fail("the app's models do not write and read a row of every table", faults)
    untried = [f"{trip.table}: {trip.untried}" for trip in trial.round_trips if trip.untried]
    if len(untried) == len(trial.round_trips):
        return skip("the subject's `write_and_read` could be tried on no table", untried)
    return ok(
        f"{len(untried)} of {len(built)} tables could not be tried" if untried else "", untried
    )


def fault(trip: RoundTrip) -> str:
    if trip.unwritten:
        return f"its model did not write {', '.join(trip.unwritten)}"
    if trip.unread:
        return f"its model did not read back {', '.join(trip.unread)}"
    return trip.error
