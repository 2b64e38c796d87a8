-- +goose Up
create table dimp.job (
    name               text primary key,
    description        text not null,
    schedule           text not null,
    time_zone          text not null,
    offered            boolean not null default true,
    enabled_by_default boolean not null,
    enabled            boolean,
    gated              boolean not null default false,
    known_since        timestamptz not null,
    last_started_at    timestamptz not null,
    requested          boolean not null default false,
    owed               boolean not null default false,
    failures           integer not null default 0,
    retry_at           timestamptz
);
comment on table dimp.job is 'A job of dimp serve, as the last one to start declared it';
comment on column dimp.job.offered is 'False for the job of a link that is no longer configured';
comment on column dimp.job.enabled is 'The operator''s choice, if one was made';
comment on column dimp.job.gated is 'While disabled, it is left out of lists and refuses to start';
comment on column dimp.job.last_started_at is 'The job is due once its schedule has a time between this and now';
comment on column dimp.job.owed is 'Set from the start of a run until one succeeds or is stopped, so that a crash is made up for';

create table dimp.job_run (
    id          bigint generated always as identity primary key,
    job         text not null references dimp.job,
    cause       text not null check (cause in ('schedule', 'retry', 'operator', 'flow')),
    status      text not null check (status in ('running', 'succeeded', 'failed', 'stopped', 'interrupted')),
    started_at  timestamptz not null,
    finished_at timestamptz,
    message     text not null default ''
);
comment on table dimp.job_run is 'The latest runs of each job';
create index job_run_by_job on dimp.job_run (job, id);

create table dimp.alarm (
    id           bigint generated always as identity primary key,
    key          text not null,
    kind         text not null,
    message      text not null,
    import_id    integer,
    raised_at    timestamptz not null default now(),
    attempts     integer not null default 0,
    next_attempt timestamptz
);
comment on table dimp.alarm is 'Alarms that were raised';
comment on column dimp.alarm.key is 'Alarms with one key have one cause';
comment on column dimp.alarm.next_attempt is 'Null once the webhook has taken it, or if there is none';
create index alarm_by_key on dimp.alarm (key, raised_at);
create index alarm_to_send on dimp.alarm (next_attempt) where next_attempt is not null;
