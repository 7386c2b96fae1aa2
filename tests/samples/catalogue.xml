<?xml version="1.0" encoding="UTF-8"?>
<collection xmlns="http://www.loc.gov/MARC21/slim">
  <record>
    <leader>00000nam a2200000 a 4500</leader>
    <controlfield tag="001">17</controlfield>
    <controlfield tag="003">XxTea</controlfield>
    <controlfield tag="008">010101s2001    xx            000 0 eng d</controlfield>
    <datafield tag="100" ind1="1" ind2=" "><subfield code="a">Lindén, Mara,</subfield><subfield code="d">1950-</subfield></datafield>
    <datafield tag="245" ind1="1" ind2="0"><subfield code="a">Tea :</subfield><subfield code="b">a guide /</subfield><subfield code="c">Mara Lindén.</subfield></datafield>
    <datafield tag="650" ind1=" " ind2="0"><subfield code="a">Tea trade</subfield><subfield code="x">History.</subfield></datafield>
    <datafield tag="650" ind1=" " ind2="2"><subfield code="a">Caffeine.</subfield></datafield>
  </record>
</collection>
