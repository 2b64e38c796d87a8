-- +goose Up
create table store.employee (
    employee_id           text collate "C",
    first_name            text,
    last_name             text,
    middle_name           text,
    full_name             text,
    role                  text,
    party_id              integer,
    email                 text,
    active                boolean,
    locale                text,
    login_id              text collate "C",
    work_group_id         integer,
    alternate_id          text collate "C",
    new_password_required boolean,
    is_temporary          boolean,
    days_valid            integer,
    expires_on            date,
    like dimp.origin including comments,
    primary key (employee_id)
);
comment on table store.employee is 'A member of staff. XML: EmployeeImport/Employee. ARTS: PA_EM';
comment on column store.employee.employee_id is 'Employee/EmployeeID; ARTS PA_EM.ID_EM';
comment on column store.employee.first_name is 'Employee/EmployeeFirstName; ARTS PA_EM.FN_EM';
comment on column store.employee.last_name is 'Employee/EmployeeLastName; ARTS PA_EM.LN_EM';
comment on column store.employee.middle_name is 'Employee/EmployeeMiddleName; ARTS PA_EM.MD_EM';
comment on column store.employee.full_name is 'Employee/EmployeeFullName; ARTS PA_EM.NM_EM';
comment on column store.employee.role is 'Employee/EmployeeRole';
comment on column store.employee.party_id is 'Employee/PartyID; ARTS PA_EM.ID_PRTY';
comment on column store.employee.email is 'Employee/Email';
comment on column store.employee.active is 'Employee/StatusCode; ARTS PA_EM.SC_EM';
comment on column store.employee.locale is 'Employee/Locale; ARTS PA_EM.LCL';
comment on column store.employee.login_id is 'Employee/EmployeeAccess/EmployeeLoginID; ARTS PA_EM.ID_LOGIN';
comment on column store.employee.work_group_id is 'Employee/EmployeeAccess/WorkGroupID; ARTS PA_EM.ID_GP_WRK';
comment on column store.employee.alternate_id is 'Employee/EmployeeAccess/EmployeeAltID; ARTS PA_EM.ID_ALT';
comment on column store.employee.new_password_required is 'Employee/EmployeeAccess/NewPasswordRequired; ARTS PA_EM.FL_PW_NW_REQ';
comment on column store.employee.is_temporary is 'Employee/EmployeeType; ARTS PA_EM.TYPE_EMP';
comment on column store.employee.days_valid is 'Employee/NumberDaysValid; ARTS PA_EM.NUMB_DYS_VLD';
comment on column store.employee.expires_on is 'Employee/TempEmployeeExpirationDate; ARTS PA_EM.DC_EXP_TMP';
call dimp.create_journal('employee');

create table store.employee_password (
    employee_id text collate "C",
    password    text,
    created_at  timestamptz,
    like dimp.origin including comments,
    primary key (employee_id)
);
comment on table store.employee_password is 'An employee''s password value, as sent. XML: EmployeeImport/Employee/EmployeeAccess. ARTS: PA_EM';
comment on column store.employee_password.employee_id is 'Employee/EmployeeID; ARTS PA_EM.ID_EM';
comment on column store.employee_password.password is 'Employee/EmployeeAccess/AccessPassword; ARTS PA_EM.PW_ACS_EM';
comment on column store.employee_password.created_at is 'Employee/EmployeeAccess/PasswordCreationDate; ARTS PA_EM.TS_CRT_PW';
call dimp.create_journal('employee_password');

create table store.employee_password_history (
    employee_id text collate "C",
    position    integer,
    password    text,
    created_at  timestamptz,
    like dimp.origin including comments,
    primary key (employee_id, position)
);
comment on table store.employee_password_history is 'An earlier password value, as sent. XML: EmployeeImport/Employee/EmployeeAccess/PasswordHistory/PasswordHistoryEntry. ARTS: MA_HST_PW_EM';
comment on column store.employee_password_history.employee_id is 'Employee/EmployeeID; ARTS PA_EM.ID_EM';
comment on column store.employee_password_history.position is 'Its place in the list, from 1';
comment on column store.employee_password_history.password is 'Employee/EmployeeAccess/PasswordHistory/PasswordHistoryEntry/AccessPassword; ARTS MA_HST_PW_EM.PW_ACS_EM';
comment on column store.employee_password_history.created_at is 'Employee/EmployeeAccess/PasswordHistory/PasswordHistoryEntry/PasswordCreationDate; ARTS MA_HST_PW_EM.TS_CRT_PW';
call dimp.create_journal('employee_password_history');

create table store.employee_store (
    employee_id text collate "C",
    store_id    text collate "C",
    like dimp.origin including comments,
    primary key (employee_id, store_id)
);
comment on table store.employee_store is 'A store where an employee works. XML: EmployeeImport/Employee/EmployeeStoreOrHierarchyAssn';
comment on column store.employee_store.employee_id is 'Employee/EmployeeID; ARTS PA_EM.ID_EM';
comment on column store.employee_store.store_id is 'Employee/EmployeeStoreOrHierarchyAssn/EmployeeStoreID';
call dimp.create_journal('employee_store');

create table store.employee_node (
    employee_id text collate "C",
    function_id integer,
    node_id     text collate "C",
    node_type   text collate "C",
    like dimp.origin including comments,
    primary key (employee_id, function_id, node_id, node_type)
);
comment on table store.employee_node is 'A group of stores where an employee works. XML: EmployeeImport/Employee/EmployeeStoreOrHierarchyAssn/EmployeeHierarchyAssn';
comment on column store.employee_node.employee_id is 'Employee/EmployeeID; ARTS PA_EM.ID_EM';
comment on column store.employee_node.function_id is 'Employee/EmployeeStoreOrHierarchyAssn/EmployeeHierarchyAssn/StoreGroupFunctionID';
comment on column store.employee_node.node_id is 'Employee/EmployeeStoreOrHierarchyAssn/EmployeeHierarchyAssn/NodeID';
comment on column store.employee_node.node_type is 'Employee/EmployeeStoreOrHierarchyAssn/EmployeeHierarchyAssn/NodeType';
call dimp.create_journal('employee_node');
