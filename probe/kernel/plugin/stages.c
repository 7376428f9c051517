#include "kernel/plugin/stages.h"

void stages_note(struct actor *actor, enum role role) {
    // An old kernel's exit makes system calls of its own.
    if (actor->stage == STAGE_EXITING && role != ROLE_RELEASE_FILE) return;
    switch (role) {
    case ROLE_EXECUTING_CALL:
        actor->stage = STAGE_LOADING;
        return;
    case ROLE_LOADING_CALL:
        actor->stage = actor->stage == STAGE_LOADING ? STAGE_LOADING : STAGE_OWN;
        return;
    case ROLE_SYSTEM_CALL ... ROLE_WAITING_CALL:
        actor->stage = STAGE_OWN;
        return;
    case ROLE_FORKING_CALL:
        actor->stage = STAGE_FORKING;
        return;
    case ROLE_EXIT:
        actor->stage = STAGE_EXITING;
        return;
    case ROLE_RELEASE_FILE:
        // An exit closes the files that are still open, which is the workload's own work.
        if (actor->stage == STAGE_EXITING)
            actor->release_frame = actor->cpu->registers->general[RSP];
        return;
    case ROLE_IDLE:
        actor->stage = STAGE_IDLE;
        return;
    default:
        return;
    }
}
