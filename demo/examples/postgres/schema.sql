create table prices (sku text primary key, price integer not null);

-- Which keys each transaction touched.
create table price_changes (
  sku text not null,
  txid xid8 not null default pg_current_xact_id(),
  at timestamptz not null default now()
);
create index on price_changes (txid);

create function note_price_change() returns trigger language plpgsql as $$
begin
  if tg_op = 'TRUNCATE' then
    insert into price_changes (sku) select sku from prices;
  else
    insert into price_changes (sku) select distinct sku from (values (old.sku), (new.sku)) as keys (sku) where sku is not null;
  end if;
  return null;
end $$;

create trigger note_row after insert or update or delete on prices for each row execute function note_price_change();
create trigger note_truncate before truncate on prices execute function note_price_change();
