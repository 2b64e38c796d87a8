<?xml version="1.0" encoding="UTF-8"?>
<RibMessages xmlns="http://www.oracle.com/retail/integration/rib/RibMessages">
  <ribMessage>
    <family>ShipInfo</family>
    <type>ShipInfoCre</type>
    <id>B-81</id>
    <ribmessageID>store-4241|1</ribmessageID>
    <messageData><![CDATA[<ShipInfoDesc xmlns="http://www.oracle.com/retail/integration/base/bo/ShipInfoDesc/v1">
  <to_loc_type>ST</to_loc_type><to_location>4242</to_location>
  <from_loc_type>ST</from_loc_type><from_location>4241</from_location>
  <bol_nbr>B-81</bol_nbr>
  <carrier_code/><carrier_service_code/><printer_id/><print_pkg_stn_req/><home_dlvry_ind>N</home_dlvry_ind>
  <ShipInfoDistro>
    <distro_nbr>700002</distro_nbr><distro_doc_type>T</distro_doc_type>
    <cust_order_nbr/><fulfill_order_nbr/><consumer_direct>N</consumer_direct>
    <ShipInfoCtn>
      <container_id>C-1</container_id>
      <ShipInfoItem><item_id>3101</item_id><unit_qty>2</unit_qty></ShipInfoItem>
    </ShipInfoCtn>
  </ShipInfoDistro>
</ShipInfoDesc>]]></messageData>
    <customFlag>F</customFlag>
  </ribMessage>
</RibMessages>
