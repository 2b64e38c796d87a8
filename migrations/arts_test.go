package migrations_test

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestARTS(t *testing.T) {
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	s.Feed("PricingImport", "FullIncremental",
		`<PriceChange ID="502" StartDate="2026-07-01"><Item ID="1002"><Price>35</Price></Item></PriceChange>
		<DiscountRule><PricingRule ID="604" StartDateTime="2026-06-01T00:00:00Z" Type="Buy$NofXforZ%off"/>
			<Sources Qty="3"><Source ID="1001"/></Sources></DiscountRule>
		<DiscountRule><PricingRule ID="605" StartDateTime="2026-06-01T00:00:00Z" Type="BuyNofXforZ$"/>
			<Sources Type="Department"><Source ID="29"/></Sources></DiscountRule>`)
	s.Try(storetest.Feed(t, "ItemImport", "FullIncremental", `<Item ID="bad" ItemCost="much"/>`))
	views := strings.Fields(s.Query("select viewname from pg_views where schemaname = 'arts'"))
	if len(views) < 100 {
		t.Fatalf("there are only %d views", len(views))
	}

	t.Run("each view has rows, takes no write and shows no password", func(t *testing.T) {
		s := s.With(t)
		for _, view := range views {
			s.Expect("select count(*) > 0, bool_or(v::text like '%hash-%'), pg_relation_is_updatable('arts."+view+"', true) "+
				"from arts."+view+" v", "t|f|0")
		}
		for _, write := range []string{
			"delete from arts.CD_GEO", "update arts.ID_IDN_PS set ID_MF = 1", "insert into arts.DO_MSG values (9)",
		} {
			if _, err := s.Conn.Exec(t.Context(), write); err == nil || !strings.Contains(err.Error(), "SQLSTATE 55000") {
				t.Errorf("%s: %v", write, err)
			}
		}
	})

	t.Run("values", func(t *testing.T) {
		for _, c := range []struct{ query, want string }{
			{"DE_ITM_SHRT, LU_EXM_TX, FL_AZN_FR_SLS, ID_GP_TX from arts.AS_ITM order by ID_ITM", "Shirt & tie|0|1|100\n|1|0|"},
			{"LCL, DE_ITM_SHRT from arts.AS_ITM_I8 order by 1", "en_US|Shirt & tie\nfr_CA|Chemise"},
			{"NM_MRHRC_GP from arts.CO_MRHRC_GP", "Shirts"},
			{"ID_SPR, ED_CLR from arts.AS_ITM_STK where ID_ITM = '1001'", "S1|RED"},
			{"FL_RTN_PRH, FL_KY_PRH_QTY, name from arts.ID_IDN_PS join arts.PA_MF using (ID_MF)", "0|0|Example Mills"},
			{"message_type, transaction_type from arts.AS_ITM_ASCTN_MSG", "2|21"},
			{"NM_GP_TX, CD_CAL_MTH, CD_TX_RT_RU_USG from arts.RU_TX_GP natural join arts.CO_GP_TX_ITM", "General|2|3"},
			{"CD_TYP, FL_TX_ABV_TH_MO, PE_TX from arts.RU_TX_RT order by position", "2|0|\n1||8.12345"},
			{"CD_CNY_ISO, MO_RT_TO_BUY from arts.CO_CNY join arts.CO_RT_EXC using (ID_CNY_ICD)", "KWD|0.306125"},
			{"concat(ID_STR_RT, ID_CT, ID_ATHY_TX), TY_ADS from arts.LO_ADS order by 1", "04241|1\n1|\n5|\nB1|0\nC1|0"},
			{"SC_EM, PW_ACS_EM from arts.PA_EM", "1|********"},
			{"distinct STS_CT, LCL, GNDR_CNCT, NO_MAIL_CNCT from arts.PA_CT natural join arts.PA_CNCT", "1|es_MX|1|0"},
			{"RC_RU_PRDV, CD_SCP_PRDV, FL_DL_DST, QU_AN_SRC, QU_AN_TGT from arts.RU_PRDV where ID_PRM = 601", "1|2|1|0|-1"},
			{"RC_RU_PRDV, QU_AN_SRC, DC_RU_PRDV_EP::timestamp from arts.RU_PRDV where ID_RU_PRDV = 604", "15|3|2099-12-31 11:59:59"},
			{
				"ID_ITM, price from arts.CO_EV join arts.MA_PRC_ITM using (ID_EV) where ID_EV_EXT = 502 order by 1",
				"1001|21.50\n1002|35.00",
			},
			{"price from arts.MA_ITM_PRN_PRC_ITM where ID_ITM = '1002' order by starts_at", "39.00\n35.00"},
			{"TY_COM from arts.CO_CFG_SC_SHT order by ID_SC_SHT_COM", "C\nI"},
			{
				"SC_STS_BNDL, NM_FL_IMP from arts.MA_STS_BNDL_IMP join arts.MA_FL_IMP_FLRS using (ID_BNDL)",
				"Partially Processed|ItemImport.xml",
			},
		} {
			s.With(t).Expect("select "+c.query, c.want)
		}
	})

	t.Run("keys find an index", func(t *testing.T) {
		s := s.With(t)
		s.Exec("set enable_seqscan = off; set jit = off")
		for query, column := range map[string]string{
			"AS_ITM where ID_ITM = '1'":           "item_id",
			"AS_ITM_STK where ID_ITM = '1'":       "item_id",
			"ID_IDN_PS where ID_ITM_POS = '1'":    "barcode",
			"LO_ADS where ID_CT = '1'":            "customer_id",
			"PA_MF where ID_MF = 1":               "manufacturer_id",
			"CO_EV where ID_EV_EXT = 1":           "event_id",
			"MA_PRC_ITM where ID_EV = '1'":        "event_id",
			"MA_PRC_ITM where ID_ITM = '1'":       "item_id",
			"CO_EL_PRDV_ITM where ID_RU_PRDV = 1": "rule_id",
		} {
			plan := s.Query("explain analyze select * from arts." + query)
			var found, scanned bool
			for line := range strings.Lines(plan) {
				hasKey := strings.Contains(line, "= '1'") || strings.Contains(line, "= 1)")
				found = found || strings.Contains(line, "Index Cond") && strings.Contains(line, column) && hasKey
				scanned = scanned || strings.Contains(line, "Seq Scan") && !strings.Contains(line, "never executed")
			}
			if !found || scanned {
				t.Errorf("%s:\n%s", query, plan)
			}
		}
	})

	t.Run("base tables follow the locale setting", func(t *testing.T) {
		s := s.With(t)
		s.Options.Locale = "fr"
		s.Feed("ItemImport", "FullIncremental", `<Item ID="1003"/>`)
		s.Expect("select DE_ITM_SHRT from arts.AS_ITM where ID_ITM = '1001'", "Chemise")
	})
}
