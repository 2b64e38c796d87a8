-- +goose Up
alter table dimp.import_message
    add code   text not null default '',
    add advice text not null default '';
comment on column dimp.import_message.code is 'The kind of message, where programs need to know it';
comment on column dimp.import_message.advice is 'The end of the message that says what to do at the command line';

-- Until now a message and its advice were one text.
update dimp.import_message set advice = substring(message from '; ((?:to apply it|dimp check lists).*)$')
where message ~ '; (to apply it|dimp check lists)';
