-- +goose Up
create table dimp.replay_step (
    id       bigint generated always as identity primary key,
    step     jsonb not null,
    done     boolean not null default false,
    noted_at timestamptz not null default clock_timestamp()
);
comment on table dimp.replay_step is 'What the store did after the backup that has been restored, and is to do again, in order';
