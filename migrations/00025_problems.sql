-- +goose Up
create table dimp.problem (
    id                  bigint generated always as identity primary key,
    kind                text not null,
    subject             text not null,
    message             text not null,
    advice              text not null,
    command             text not null,
    page                text not null,
    import_id           integer,
    extent              bigint not null,
    reminds             boolean not null,
    since               timestamptz not null default now(),
    acknowledged_at     timestamptz,
    acknowledged_extent bigint,
    closed_at           timestamptz
);
comment on table dimp.problem is 'Data that is missing or wrong. A problem is open until it is closed or acknowledged';
comment on column dimp.problem.subject is 'Tells problems of one kind apart';
comment on column dimp.problem.extent is 'How much is wrong. An acknowledgement covers no more than acknowledged_extent';
comment on column dimp.problem.reminds is 'Whether its alarm is repeated while it is open';
comment on column dimp.problem.closed_at is 'When its cause went away';
create unique index problem_unclosed on dimp.problem (kind, subject) where closed_at is null;

create table dimp.decision (
    id         bigint generated always as identity primary key,
    subject    text not null,
    action     text not null,
    person     text not null,
    reason     text not null,
    decided_at timestamptz not null default clock_timestamp()
);
comment on table dimp.decision is 'Who approved, discarded, undid or acknowledged something, when and why';
comment on column dimp.decision.subject is 'What it was about, such as "import 7"';
create index decision_by_subject on dimp.decision (subject, id);

alter table dimp.job_run add trouble text not null default '';
comment on column dimp.job_run.trouble is 'What went wrong with the work of a run that itself ran to its end';
