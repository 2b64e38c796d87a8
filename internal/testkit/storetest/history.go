package storetest

import (
	"strings"

	"pgregory.net/rapid"
)

// History draws a few bundles to import in turn. Between them they have files of all
// nine types and all three feed methods. Every record is valid, though some cause warnings.
//
// There are few keys, so that records often touch the same rows: the items are 1, 2 and
// 10, the stores 00007, 04241 and CORP, and the pricing group is 7. Prices move at 00:00
// and 01:00 UTC on 1, 10 and 20 June 2026.
//
// Events start at 00:00, and an item's own start within an event is at 01:00. If those were
// equal, an item listed once with a start and once without would have two prices at one
// moment, and store.price does not say which wins.
func History(t *rapid.T) []Files {
	bundles := make([]Files, rapid.IntRange(2, 4).Draw(t, "bundles"))
	for i := range bundles {
		files := Files{"a.jpg": expand(t, "picture {1|2|3}"), "images/b.jpg": expand(t, "picture {1|2}")}
		for _, feed := range historyFeeds {
			// The first bundle has every type, and a later one about two in three.
			if i == 0 || expand(t, "{in|in|out}") == "in" {
				files[feed.name+".xml"] = feed.draw(t)
			}
		}
		bundles[i] = files
	}
	return bundles
}

// historyFeed is the pattern of one type's files. See expand for the notation.
type historyFeed struct {
	name   string
	root   string // the root element's name, and any attributes but FillType
	most   int    // records in a file
	record string // may use historyWords, and its line breaks and tabs are dropped
}

func (feed historyFeed) draw(t *rapid.T) string {
	var records []string
	for range rapid.IntRange(1, feed.most).Draw(t, "records") {
		records = append(records, expand(t, historyWords.Replace(feed.record)))
	}
	root, _, _ := strings.Cut(feed.root, " ")
	start := expand(t, "<"+feed.root+` FillType="{DeltaIncremental|FullIncremental|KillAndFill}">`)
	return start + "\n" + strings.Join(records, "\n") + "\n</" + root + ">\n"
}

// expand draws one of the texts that a pattern stands for. {a|b} is a or b, {|a} is
// nothing or a, and braces may be nested.
func expand(t *rapid.T, pattern string) string {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return before
	}
	choices, after := splitChoices(rest)
	chosen := rapid.SampledFrom(choices).Draw(t, "")
	return before + expand(t, chosen) + expand(t, after)
}

// splitChoices takes the text after an opening brace. It returns the choices up to the
// matching brace, and the text after that.
func splitChoices(text string) (choices []string, after string) {
	start, depth := 0, 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}':
			return append(choices, text[start:i]), text[i+1:]
		case c == '|' && depth == 0:
			choices = append(choices, text[start:i])
			start = i + 1
		}
	}
	panic("a pattern has no closing brace: {" + text)
}

const (
	anyStore   = `{04241|00007|CORP}`
	anyItem    = `{1|2|10}`
	anyMoment  = `2026-06-{01|10|20}T00:00:00Z`
	anyMoney   = `{| CurrencyCode="{USD|}"}>{1.50|20|0.00|7.25}`
	anyText    = `{Cup|Thé &amp; &lt;mug&gt;| two&#10;lines |}`
	anyCaption = ` Language="{en|fr}"{| Country="CA"}{ Name="` + anyText + `"|}{| Description="` + anyText + `"}`
	anyListing = `<Item ID="` + anyItem + `"{|| StartDateTime="2026-06-{01|10|20}T01:00:00Z"}` +
		`{| TemplateType="{T|}"}><Price` + anyMoney + `</Price></Item>`
)

// historyWords are short names for patterns that many records use.
var historyWords = strings.NewReplacer(
	"\n", "", "\t", "",
	"$change", `{ADD|ADD|ADD|UPD|UPD|DEL}`,
	"$child", `{| ChangeType="{UPS|ADD|UPD|DEL}"}`,
	"$stores", `{|<StoreID>`+anyStore+`</StoreID>|<StoreID>04241</StoreID><StoreID>{00007|CORP}</StoreID>}`,
	"$store", anyStore, "$item", anyItem, "$moment", anyMoment, "$money", anyMoney, "$text", anyText, "$caption", anyCaption,
	"$flag", `"{true|false|}"`, "$bool", `{true|false}`, "$int", `"{1|0|}"`,
	"$image", `{| ImageFileName="{a.jpg|images/b.jpg|}"}`,
	"$listings", anyListing+`{|`+anyListing+`|`+anyListing+anyListing+`}`,
	"$discount", `{<DiscountPercent>12.5</DiscountPercent>|`+
		`<DiscountAmount`+anyMoney+`</DiscountAmount>|<NewPrice`+anyMoney+`</NewPrice>}`,
	"$cancel", `<CancelItems EffectiveDateTime="`+anyMoment+`"><CancelItem ID="`+anyItem+`"/></CancelItems>`,
	"$level", `{|<LevelList><Level ID="{1|2}"{| ParentID="{1|}"}>{|<LocalizedName`+anyCaption+`/>}</Level></LevelList>}`,
)

var historyFeeds = []historyFeed{
	{"Tax", "TaxImport", 4, `{
		<TaxGroupRule><TaxAuthorityID>1</TaxAuthorityID><TaxGroupID>{1|2}</TaxGroupID><TaxTypeID>1</TaxTypeID>
			{|<TaxTypeName>$text</TaxTypeName>}
			<TaxHolidayFlag>$bool</TaxHolidayFlag><TaxRuleName>$text</TaxRuleName><TaxRuleDescription/>
			{|<CompoundRateSequenceNumber>2</CompoundRateSequenceNumber>}
			<TaxRateRuleUsageCode>PercentageOrAmount</TaxRateRuleUsageCode><InclusiveTaxFlag>$bool</InclusiveTaxFlag>
			<TaxRateRule><TaxPercentageRate>{8.12345|5}</TaxPercentageRate>
			{|<TaxRateExpirationTimestamp>$moment</TaxRateExpirationTimestamp>}</TaxRateRule>
			{|<TaxRateRule><TaxPercentageRate>5</TaxPercentageRate></TaxRateRule>|<TaxRateRule>
			<RateTypeCode>Amount</RateTypeCode><TaxAmount>0.25</TaxAmount></TaxRateRule>}</TaxGroupRule>|
		<TaxAuthority><TaxAuthorityID>{1|2}</TaxAuthorityID><TaxAuthorityName>$text</TaxAuthorityName>
			<RoundingCode>4</RoundingCode>
			<AddressLine/><City>$text</City><State/><PostalCode/><CountryCode/><GeoCodeID>{A|b}</GeoCodeID>
			{|<GeoCodeID>C</GeoCodeID>}<JurisdictionTypeCode/></TaxAuthority>|
		<TaxableGroup><TaxGroupID>{1|2}</TaxGroupID><TaxGroupName>$text</TaxGroupName><TaxGroupDescription/>
			{|<LocalizedTaxGroupNameDescription$caption/>}</TaxableGroup>|
		<GEOCode><GeoCodeID>{A|b}</GeoCodeID><TaxJurisdictionName>$text</TaxJurisdictionName></GEOCode>|
		<GEOTaxJurisdiction><GeoCodeID>{A|b}</GeoCodeID><PostalCode>{1|2}</PostalCode></GEOTaxJurisdiction>}`},
	{"Currency", "CurrencyImport", 4, `{
		<Currency ChangeType="$change" ISOCode="{USD|KWD}" IssuingCountryCode="{US|}" Priority=$int{| Scale=$int}
			{| IsBaseCurrency=$flag}/>|
		<ExchangeRate ChangeType="$change" CurrencyCode="{USD|KWD}" EffectiveDate="{2026|1999}-01-01" ExpirationDate="2027-01-01"
			{| ToBuyAmount="{0.306125|12000|}"}/>}`},
	{"Merchandise", "MerchandiseHierarchy", 4, `{
		<HierarchyList><Hierarchy FunctionID="{1|2}"{| Name="$text"}>{|<LocalizedName$caption/>}$level
			{<NodeList><Node ID="{1:1|3:29}" LevelID="1"{| ParentNodeID="{1:1|}"}/></NodeList>|}</Hierarchy></HierarchyList>|
		<PreloadData><POSDepartment><ChangeType>$change</ChangeType><POSDepartmentID>{2|29}</POSDepartmentID>
			{|<LocalizedName$caption/>}<DepartmentDefaultTaxGroup>1</DepartmentDefaultTaxGroup>
			{<RetailStorePOSDepartment><ChangeType>$change</ChangeType><RetailStoreId>$store</RetailStoreId>
			<DefaultEntryCode>$text</DefaultEntryCode>
			<EnabledFlag>$bool</EnabledFlag><ListSortIndex>1</ListSortIndex></RetailStorePOSDepartment>|}</POSDepartment></PreloadData>|
		<PreloadData><MerchandiseGroup><ChangeType>$change</ChangeType><ID>{1:1|3:29}</ID>{|<Name>$text</Name>}
			{|<LocalizedNameDescription$caption/>}</MerchandiseGroup></PreloadData>}`},
	{"Store", `StoreHierarchy {|GroupType="{1|2|}"}`, 4, `{
		<HierarchyList><Hierarchy FunctionID="{1|2|3}"{| Name="$text"}>{|<LocalizedName$caption/>}$level
			{<NodeList><Node ID="{1|2}" LevelID="1"{| TypeID=$int}>{|<LocalizedNameDescription$caption/>}
			{<RetailStoreId>$store</RetailStoreId>|}</Node></NodeList>|}</Hierarchy></HierarchyList>|
		<PreloadData><RetailStore><ChangeType>$change</ChangeType><RetailStoreID>$store</RetailStoreID>
			{|<LocationName>$text</LocationName>}{|<LocalizedLocationName$caption/>}{|<GeoCode>{A|}</GeoCode>}
			{|<Address><AddressID>1</AddressID><AddressTypeCode>Work</AddressTypeCode><AddressLine1>$text</AddressLine1>
			<City/><PostalCode>1</PostalCode>{|<State>TX</State>}</Address>}</RetailStore></PreloadData>|
		<PreloadData><StoreRegion><ChangeType>$change</ChangeType><RegionID>1</RegionID>
			{|<RegionName>$text</RegionName>}</StoreRegion></PreloadData>|
		<PreloadData><StoreDistrict><ChangeType>$change</ChangeType><DistrictID>1</DistrictID><RegionID>{1|}</RegionID>
			{|<LocalizedDistrictName$caption/>}</StoreDistrict></PreloadData>}`},
	{"Employee", "EmployeeImport", 3, `
		<Employee><ChangeType>$change</ChangeType><EmployeeID>{1|2}</EmployeeID>{|<EmployeeRole>$text</EmployeeRole>}
			{|<StatusCode>{1|0}</StatusCode>}
			{|<EmployeeAccess><EmployeeLoginID>$text</EmployeeLoginID><AccessPassword>{x|y|}</AccessPassword>
			<WorkGroupID>1</WorkGroupID>
				<NewPasswordRequired>$bool</NewPasswordRequired><PasswordCreationDate>$moment</PasswordCreationDate>
				{|<PasswordHistory><PasswordHistoryEntry><PasswordCreationDate>$moment</PasswordCreationDate>
				<AccessPassword>z</AccessPassword></PasswordHistoryEntry></PasswordHistory>}</EmployeeAccess>}
			<EmployeeType>{0|1}</EmployeeType>{|<EmployeeStoreOrHierarchyAssn>{<EmployeeStoreID>$store</EmployeeStoreID>|}
				{|<EmployeeHierarchyAssn><NodeID>1</NodeID><NodeType>{District|Region}</NodeType>
				<StoreGroupFunctionID>1</StoreGroupFunctionID></EmployeeHierarchyAssn>}</EmployeeStoreOrHierarchyAssn>}</Employee>`},
	{"Customer", "CustomerImport", 4, `{
		<Customer ChangeType="$change" ID="{1|2|3}"{| Suffix="$text"}{| BirthDate="{1970-01-31|}"}{| ContactByMail=$flag}>
			{|<Address$child Type="{Home|Work}" Address1="$text" City=""/>}{|<Telephone$child Type="Home" Number="555-0100"/>}
			{|<Email$child Type="Work" Address="test@example.com"/>}
			{|<CustomerGroupID$child{| IdentityVerificationRequired=$flag}>3</CustomerGroupID>}</Customer>|
		<BusinessCustomer ChangeType="$change" ID="{1|2|3}" CompanyName="$text"{| ExceptionReason="$text"}/>|
		<PricingGroup ChangeType="$change" ID="{7|8}">{|<LocalizedName$caption/>}</PricingGroup>|
		<CustomerGroup ChangeType="$change" ID="3"><LocalizedNameDescription$caption/></CustomerGroup>}`},
	{"Item", "ItemImport", 6, `{` + historyItem + `|` + historyItem + `|` + historyItem + `|<PreloadData>{
		<Color$child Code="RED"{| Names="$text"}/>|<Style$child Code="S"{| Name="$text"}/>|<Size$child Code="M"
			{| TableCode=$int}{| TableName="$text"}/>|
		<UOM$child Code="UN" SortIndex="1"{| Enabled=$flag}/>|<Manufacturer$child ID="1"{| Name="$text"}/>|
			<MerchandiseClassification$child Code="A"/>|
		<Supplier$child ID="1"{| IsManufacturer=$flag}/>|<Message$child ID="5">
			{|<MsgText{| Name="$text"}>$text</MsgText>}</Message>}</PreloadData>}`},
	{"Pricing", "PricingImport", 10, `{
		<PriceChange ChangeType="$change" ID="{1|2|3}" StartDate="2026-06-{01|10}Z"{| TemplateType="{T|}"}>
			{|<LocalizedDescription$caption/>}$listings$stores</PriceChange>|
		<PricePromotion ChangeType="$change" ID="{1|2}"{|| PromoCompID="3"} StartDateTime="$moment"
			{| EndDateTime="{2026-06-15T23:59:59|}"} Type="NewPrice"
			{| ItemPriceCategory="{Both|Clearance|}"}{| Priority=$int}{|| PricingGroupID="{7|}"}>
			{|<LocalizedNameDescription$caption/>}{|$discount}{$listings|}$stores</PricePromotion>|
		<PricePromotion ID="{1|2}">$cancel</PricePromotion>|
		<ClearanceReset ChangeType="$change" ID="{1|2}" ResetDateTime="$moment">$listings$stores</ClearanceReset>|
		<Clearance ChangeType="$change" ID="{1|2}" StartDateTime="$moment"{| ResetDateTime="{$moment|}"}
			{| Priority=$int}>{|$discount}{$listings|}$stores</Clearance>|
		<DiscountRule><PricingRule ChangeType="$change" ID="1" StartDateTime="$moment" Type="BuyNofXforZ%off"
			{| Scope="{Group|}"}{| NbrTimesPerTrans=$int}>
			{|<LocalizedName$caption/>}{|<SourceLimit$money</SourceLimit>}$stores</PricingRule>
			{|<Sources{| Qty=$int}{| Type="{Class|}"}><Source ID="$item"{| Qty=$int}>
			{|<SourceAmount$money</SourceAmount>}</Source>
				{|<Thresholds><Threshold ID="T" Threshold="{2|4}">$discount</Threshold></Thresholds>}</Sources>}
			{|<Targets{| Qualifier="{All|}"}>$discount{|<Target ID="$item"{| Qty=$int}/>}</Targets>}</DiscountRule>|
		<DiscountRule><PricingRule ID="1"/>$cancel</DiscountRule>}`},
	{"ScanSheet", "ScanSheetImport", 3, `
		<Component ChangeType="$change" ID="{1|2}" Type="{Item|Category|}"{| ItemID="{$item|}"}{| Order=$int}>
			{<LocalizedButton Language="{en|fr}"{| Name="$text"}$image/>|}</Component>`},
}

const (
	historyStoreItem = `<RetailStoreItem$child{| TemplateId="{T|}"}{| TaxGroup=$int}>{|<RetailStoreID>$store</RetailStoreID>}
		{<RegularPrice{| IncludesTax=$flag}{| CompareAtPrice="{30|}"}$money</RegularPrice>|}
		{<POSIdentity$child POSItemID="{A|b}"{| Returnable=$flag}{| QuantityModifiable="{Required|}"}
			{| MaximumSaleUnitCount="{12.5|}"}/>|}</RetailStoreItem>`
	historyItem = `<Item ChangeType="{UPS|$change}" ID="$item"{| ItemCost="{3.25|}"}{| Taxable=$flag}{| KitSetCode=$int}
		{| TaxGroup=$int}$image>
		{|<LocalizedNameDescription$caption/>}{|<MerchandiseHierarchy{| Level="{SUBC|}"}>{3:29|}</MerchandiseHierarchy>}
		{` + historyStoreItem + `|` + historyStoreItem + historyStoreItem + `|}
		{|<DisplayMessage>{<ItemMsgAscn ID="5" MessageType="{Screen|Receipt}" TransactionType="Sale"/>|}</DisplayMessage>}
		{|<UINLabel Name="$text"/>{|<UINLabel><LocalizedName$caption/></UINLabel>}}{|<Classification$child ID="{A|B}"/>}
		{|<RelatedItemAssociation$child RelatedItemID="$item" TypeCode="AUTO"{| ReturnAllowed=$flag}/>}</Item>`
)
