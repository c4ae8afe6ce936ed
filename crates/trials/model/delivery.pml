/*
 * One external delivery, with every order in which two nodes, the rescuer, a cancellation and an answer can act on it.
 * An `atomic` block is one transaction. `scripts/check-model` checks this, and that each mutant breaks it.
 */

#define NODES 2
#define MOST_CLAIMS 4

mtype = { queued, sent, failed, unknown, cancelled, temporary, released, found, not_found };

/* The database. */
mtype status = queued;
byte lease;              /* The token, or 0. */
bool in_doubt;           /* The vendor is being asked about the last attempt. */
bool row_cancelled;      /* A cancellation or an answer found the row leased, or in doubt. */
bool event_cancelled;
byte unknown_attempts;

/* The scenario and the provider. */
bool resends, can_ask;

/* What really happened, and what callers were told. */
byte claims, copies;
bool told_not_sent, is_stopped;

inline finish(final) {
    assert(status == queued);
    status = final;
    lease = 0;
    in_doubt = false
}

/* delivery/settle.rs: Changes::add */
inline put_back() {
    lease = 0;
    if
    :: row_cancelled && !in_doubt -> finish(cancelled)
    :: else
    fi
}

/* dispatch/doubt.rs: resend_or_end */
inline resend_or_end() {
    in_doubt = false;
    if
    :: resends && !row_cancelled -> put_back()
    :: else -> finish(unknown)
    fi
}

inline note_unknown() {
#ifndef NO_UNKNOWN_ATTEMPT
    unknown_attempts++;
#endif
    if
    :: can_ask -> in_doubt = true; put_back()
    :: else -> resend_or_end()
    fi
}

/* delivery/settle.rs: cancel_unsent */
inline cancel_unsent() {
    is_stopped = true;
    if
    :: status == queued && (lease != 0 || in_doubt) ->
#ifndef NO_CANCEL_MARK
        row_cancelled = true;
#endif
        skip
    :: status == queued && lease == 0 && !in_doubt -> finish(cancelled)
    :: else
    fi
}

proctype node() {
    byte token;
    bool asks;
    mtype reply;
end:
    do
    :: atomic { /* dispatch/claim.rs */
            status == queued && lease == 0 && claims < MOST_CLAIMS ->
            if
            :: event_cancelled && !in_doubt -> finish(cancelled); token = 0
            :: else -> assert(in_doubt || !is_stopped); claims++; lease = claims; token = claims; asks = in_doubt
            fi
        }
        if /* dispatch/send.rs. The lease may have lapsed meanwhile. */
        :: token == 0
        :: token != 0 && asks && copies > 0 -> reply = found
        :: token != 0 && asks -> reply = not_found
        :: atomic { token != 0 && !asks -> copies++; reply = sent }
        :: atomic { token != 0 && !asks -> copies++; reply = unknown }
        :: token != 0 && !asks -> reply = unknown
        :: token != 0 && !asks -> reply = temporary
        :: token != 0 && !asks -> reply = failed
        :: token != 0 && !asks -> reply = released
        fi;
        atomic { /* dispatch/record.rs */
            if
            :: skip /* The node has died, and another starts. */
#ifdef NO_FENCE
            :: token != 0 && status == queued ->
#else
            :: token != 0 && lease == token ->
#endif
                if
                :: reply == sent || reply == found -> finish(sent)
                :: reply == failed -> finish(failed)
                :: reply == unknown -> note_unknown()
                :: reply == not_found -> resend_or_end()
                :: reply == not_found || reply == temporary || reply == released -> put_back()
                fi
            fi;
            token = 0; asks = false; reply = 0
        }
    od
}

/* dispatch/rescuer.rs. A lease may lapse at any moment. */
proctype rescuer() {
end:
    do
    :: atomic {
            lease != 0 ->
            if
            :: in_doubt -> put_back()
            :: else -> note_unknown()
            fi
        }
    od
}

/* intake/cancellations.rs: three transactions. */
proctype cancellation() {
    event_cancelled = true;
    atomic { cancel_unsent() }
    told_not_sent = status != sent && status != unknown && lease == 0 && !in_doubt && unknown_attempts == 0
}

/* delivery/answers.rs: an answer stops its question's reminder. */
proctype answer() {
    atomic { cancel_unsent() }
}

init {
    byte started;
    atomic {
        if :: resends = true :: skip fi;
        if :: can_ask = true :: skip fi;
        do
        :: started < NODES -> run node(); started++
        :: else -> break
        od;
        run rescuer(); run cancellation(); run answer()
    }
}

#define SENT_IS_TRUE (status != sent || copies > 0)
#define EACH_COPY_IS_EXPLAINED (copies <= unknown_attempts + (status == sent || lease != 0))
#define NOT_SENT_IS_TRUE (!told_not_sent || copies == 0)
#define HOLD_SENDS_ONCE (resends || copies <= 1)

never {
    do
    :: assert(SENT_IS_TRUE && EACH_COPY_IS_EXPLAINED && NOT_SENT_IS_TRUE && HOLD_SENDS_ONCE)
    od
}
