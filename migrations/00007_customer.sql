-- +goose Up
create table store.customer_group (
    customer_group_id integer,
    like dimp.origin including comments,
    primary key (customer_group_id)
);
comment on table store.customer_group is 'A group that customers belong to. XML: CustomerImport/CustomerGroup. ARTS: PA_GP_CT';
comment on column store.customer_group.customer_group_id is 'CustomerGroup/@ID';
call dimp.create_journal('customer_group');

create table store.customer_group_text (
    customer_group_id integer,
    locale            text collate "C",
    name              text,
    description       text,
    like dimp.origin including comments,
    primary key (customer_group_id, locale)
);
comment on table store.customer_group_text is 'The name and description of each customer group, by locale. XML: CustomerImport/CustomerGroup/LocalizedNameDescription. ARTS: PA_GP_CT_I8';
comment on column store.customer_group_text.customer_group_id is 'CustomerGroup/@ID';
comment on column store.customer_group_text.locale is 'CustomerGroup/LocalizedNameDescription/@Language and @Country; ARTS PA_GP_CT_I8.LCL';
comment on column store.customer_group_text.name is 'CustomerGroup/LocalizedNameDescription/@Name';
comment on column store.customer_group_text.description is 'CustomerGroup/LocalizedNameDescription/@Description';
call dimp.create_journal('customer_group_text');

create table store.pricing_group (
    pricing_group_id integer,
    like dimp.origin including comments,
    primary key (pricing_group_id)
);
comment on table store.pricing_group is 'Customers who are offered the same promotions. Older Pricing files send these too. XML: CustomerImport/PricingGroup. ARTS: CO_PRCGP';
comment on column store.pricing_group.pricing_group_id is 'PricingGroup/@ID; ARTS CO_PRCGP.ID_PRCGP';
call dimp.create_journal('pricing_group');

create table store.pricing_group_text (
    pricing_group_id integer,
    locale           text collate "C",
    name             text,
    description      text,
    like dimp.origin including comments,
    primary key (pricing_group_id, locale)
);
comment on table store.pricing_group_text is 'The name and description of each pricing group, by locale. XML: CustomerImport/PricingGroup/LocalizedName. ARTS: CO_PRCGP_I8';
comment on column store.pricing_group_text.pricing_group_id is 'PricingGroup/@ID; ARTS CO_PRCGP.ID_PRCGP';
comment on column store.pricing_group_text.locale is 'PricingGroup/LocalizedName/@Language and @Country; ARTS CO_PRCGP_I8.LCL';
comment on column store.pricing_group_text.name is 'PricingGroup/LocalizedName/@Name or ../Name/@Name';
comment on column store.pricing_group_text.description is 'PricingGroup/LocalizedName/@Description or ../Name/@Description';
call dimp.create_journal('pricing_group_text');

create table store.customer (
    customer_id               text collate "C",
    first_name                text,
    last_name                 text,
    middle_name               text,
    salutation                text,
    suffix                    text,
    birth_date                date,
    gender                    text,
    contact_by_mail           boolean,
    contact_by_phone          boolean,
    contact_by_email          boolean,
    receipt_preference        text,
    employee_id               text collate "C",
    status                    text,
    encrypted_house_account   text,
    pricing_group_id          integer,
    preferred_language        text,
    preferred_country         text,
    encrypted_tax_id          text collate "C",
    is_business               boolean,
    company_name              text,
    tax_exemption_certificate text,
    tax_exemption_reason      text,
    like dimp.origin including comments,
    primary key (customer_id)
);
comment on table store.customer is 'A person, or a BusinessCustomer and its contact. XML: CustomerImport/Customer. ARTS: PA_CT';
comment on column store.customer.customer_id is 'Customer/@ID; ARTS PA_CT.ID_CT';
comment on column store.customer.first_name is 'Customer/@FirstName; ARTS PA_CNCT.FN_CNCT';
comment on column store.customer.last_name is 'Customer/@LastName; ARTS PA_CNCT.LN_CNCT';
comment on column store.customer.middle_name is 'Customer/@MiddleName; ARTS PA_CNCT.MD_CNCT';
comment on column store.customer.salutation is 'Customer/@Salutation; ARTS PA_CNCT.LU_CNCT_SLN';
comment on column store.customer.suffix is 'Customer/@Suffix; ARTS PA_CNCT.NM_CNCT_SFX';
comment on column store.customer.birth_date is 'Customer/@BirthDate; ARTS PA_CNCT.DC_CNCT';
comment on column store.customer.gender is 'Customer/@Gender; ARTS PA_CNCT.GNDR_CNCT';
comment on column store.customer.contact_by_mail is 'Customer/@ContactByMail; ARTS PA_CNCT.NO_MAIL_CNCT';
comment on column store.customer.contact_by_phone is 'Customer/@ContactByPhone; ARTS PA_CNCT.NO_PHN_CNCT';
comment on column store.customer.contact_by_email is 'Customer/@ContactByEmail; ARTS PA_CNCT.NO_EML_CNCT';
comment on column store.customer.receipt_preference is 'Customer/@ReceiptPreference; ARTS PA_CNCT.CD_PRF_RCPT_CNCT';
comment on column store.customer.employee_id is 'Customer/@EmployeeID; ARTS PA_CT.ID_EM';
comment on column store.customer.status is 'Customer/@Status; ARTS PA_CT.STS_CT';
comment on column store.customer.encrypted_house_account is 'Customer/@EncryptedHouseAccountNumber; ARTS PA_CT.ID_NCRPT_ACTN_CRD';
comment on column store.customer.pricing_group_id is 'Customer/@PricingGroupID; ARTS PA_CT.ID_PRCGP';
comment on column store.customer.preferred_language is 'Customer/@PreferredLanguage';
comment on column store.customer.preferred_country is 'Customer/@PreferredCountry';
comment on column store.customer.encrypted_tax_id is 'Customer/@EncryptTaxID; ARTS PA_CT.ID_NCRPT_TAX';
comment on column store.customer.is_business is 'Whether it came as a BusinessCustomer';
comment on column store.customer.company_name is 'BusinessCustomer/@CompanyName';
comment on column store.customer.tax_exemption_certificate is 'BusinessCustomer/@TaxExemptionCertificate';
comment on column store.customer.tax_exemption_reason is 'BusinessCustomer/@ExceptionReason';
call dimp.create_journal('customer');

create table store.customer_address (
    customer_id    text collate "C",
    address_type   text collate "C",
    address_line_1 text,
    address_line_2 text,
    address_line_3 text,
    city           text,
    state          text,
    postal_code    text collate "C",
    territory      text,
    country        text,
    like dimp.origin including comments,
    primary key (customer_id, address_type)
);
comment on table store.customer_address is 'A customer''s address of one type. XML: CustomerImport/Customer/Address. ARTS: LO_ADS';
comment on column store.customer_address.customer_id is 'Customer/@ID; ARTS PA_CT.ID_CT';
comment on column store.customer_address.address_type is 'Customer/Address/@Type; ARTS LO_ADS.TY_ADS';
comment on column store.customer_address.address_line_1 is 'Customer/Address/@Address1; ARTS LO_ADS.A1_CNCT';
comment on column store.customer_address.address_line_2 is 'Customer/Address/@Address2; ARTS LO_ADS.A2_CNCT';
comment on column store.customer_address.address_line_3 is 'Customer/Address/@Address3; ARTS LO_ADS.A3_CNCT';
comment on column store.customer_address.city is 'Customer/Address/@City; ARTS LO_ADS.CI_CNCT';
comment on column store.customer_address.state is 'Customer/Address/@State; ARTS LO_ADS.ST_CNCT';
comment on column store.customer_address.postal_code is 'Customer/Address/@PostalCode; ARTS LO_ADS.PC_CNCT';
comment on column store.customer_address.territory is 'Customer/Address/@Territory; ARTS LO_ADS.TE_CNCT';
comment on column store.customer_address.country is 'Customer/Address/@Country; ARTS LO_ADS.CO_CNCT';
call dimp.create_journal('customer_address');

create table store.customer_telephone (
    customer_id    text collate "C",
    telephone_type text collate "C",
    number         text,
    extension      text,
    like dimp.origin including comments,
    primary key (customer_id, telephone_type)
);
comment on table store.customer_telephone is 'A customer''s number of one type. XML: CustomerImport/Customer/Telephone. ARTS: PA_PHN';
comment on column store.customer_telephone.customer_id is 'Customer/@ID; ARTS PA_CT.ID_CT';
comment on column store.customer_telephone.telephone_type is 'Customer/Telephone/@Type';
comment on column store.customer_telephone.number is 'Customer/Telephone/@Number';
comment on column store.customer_telephone.extension is 'Customer/Telephone/@Ext';
call dimp.create_journal('customer_telephone');

create table store.customer_email (
    customer_id text collate "C",
    email_type  text collate "C",
    email       text,
    like dimp.origin including comments,
    primary key (customer_id, email_type)
);
comment on table store.customer_email is 'A customer''s email address of one type. XML: CustomerImport/Customer/Email. ARTS: LO_EML_ADS';
comment on column store.customer_email.customer_id is 'Customer/@ID; ARTS PA_CT.ID_CT';
comment on column store.customer_email.email_type is 'Customer/Email/@Type';
comment on column store.customer_email.email is 'Customer/Email/@Address';
call dimp.create_journal('customer_email');

create table store.customer_membership (
    customer_id       text collate "C",
    customer_group_id integer,
    proof_required    boolean,
    like dimp.origin including comments,
    primary key (customer_id, customer_group_id)
);
comment on table store.customer_membership is 'A customer in a customer group. XML: CustomerImport/Customer/CustomerGroupID. ARTS: CO_CTAF';
comment on column store.customer_membership.customer_id is 'Customer/@ID; ARTS PA_CT.ID_CT';
comment on column store.customer_membership.customer_group_id is 'Customer/CustomerGroupID';
comment on column store.customer_membership.proof_required is 'Customer/CustomerGroupID/@IdentityVerificationRequired';
call dimp.create_journal('customer_membership');
