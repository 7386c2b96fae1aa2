<?xml version="1.0" encoding="UTF-8"?>
<PubmedArticleSet>
<PubmedArticle>
  <MedlineCitation>
    <PMID>101</PMID>
    <Article>
      <Journal>
        <JournalIssue><PubDate><Year>2019</Year><Month>Mar</Month></PubDate></JournalIssue>
        <Title>Journal of Invented Trials</Title>
      </Journal>
      <ArticleTitle>Aspirin after a <i>first</i> stroke in Malmö.</ArticleTitle>
      <Abstract><AbstractText Label="AIM">A made-up abstract.</AbstractText></Abstract>
      <AuthorList><Author>
        <LastName>Åberg</LastName><ForeName>Zoë</ForeName><Initials>Z</Initials>
        <AffiliationInfo><Affiliation>Harbour Institute</Affiliation></AffiliationInfo>
      </Author></AuthorList>
      <PublicationTypeList><PublicationType>Randomized Controlled Trial</PublicationType></PublicationTypeList>
    </Article>
    <CommentsCorrectionsList><CommentsCorrections><PMID>999</PMID></CommentsCorrections></CommentsCorrectionsList>
    <MeshHeadingList>
      <MeshHeading><DescriptorName MajorTopicYN="Y">Leukemia, Myeloid, Acute</DescriptorName><QualifierName>genetics</QualifierName></MeshHeading>
      <MeshHeading><DescriptorName>Aspirin</DescriptorName><QualifierName>adverse effects</QualifierName><QualifierName MajorTopicYN="Y">therapeutic use</QualifierName></MeshHeading>
      <MeshHeading><DescriptorName>Humans</DescriptorName></MeshHeading>
    </MeshHeadingList>
    <KeywordList><Keyword>secondary prevention</Keyword></KeywordList>
  </MedlineCitation>
  <PubmedData>
    <ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
    <ArticleIdList><ArticleId IdType="doi">10.5555/trial.1</ArticleId></ArticleIdList>
  </PubmedData>
</PubmedArticle>
</PubmedArticleSet>
